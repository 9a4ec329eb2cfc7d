"""Graphs as handles on blocks of links, and the passes over them that analyses share."""

"""Turning files into rows of links, in bulk. Nothing here numbers nodes or merges repeats."""

"""Partitions of a graph into clusters."""

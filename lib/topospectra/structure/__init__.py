"""Degrees, their laws, and PageRank."""

"""Processes on a graph. They ignore directions and weights."""

"""Traffic over shortest paths."""

"""Graph generators. Each file in `catalog` is one model, named after the file."""

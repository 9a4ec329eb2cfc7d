"""Everything that imports pyspark or GraphFrames."""

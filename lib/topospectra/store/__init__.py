"""Dated snapshots of graphs, as partitioned Parquet under a manifest. See docs/store.md."""

"""Several graphs side by side: two snapshots, or a series of them."""

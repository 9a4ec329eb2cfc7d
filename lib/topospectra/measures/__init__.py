"""What `measure` finds. Each measure is a function from a graph and a `Request` to `Measured`."""

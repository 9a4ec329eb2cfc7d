"""Eigenvalues and eigenvectors of a graph's matrices."""

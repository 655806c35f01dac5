"""Multigene genetic programming of features."""

"""Cartesian genetic programming: a feature extractor and a classifier that co-evolve."""

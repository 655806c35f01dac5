"""Operators, and what can be worked out about a graph of them."""

"""Distilling a floating-point teacher into a tally under a budget of gates."""

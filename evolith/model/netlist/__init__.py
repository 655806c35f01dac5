"""Circuits as gates, and the faults that they can have."""

"""Labelled data: reading, splitting and scoring it."""

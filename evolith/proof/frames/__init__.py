"""Proofs for designs that take frames, or several clocks for a decision, word by word."""

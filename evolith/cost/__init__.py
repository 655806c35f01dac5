"""The energy table, and every estimate made from it."""

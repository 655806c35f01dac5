"""Evolution of FUR arrays."""

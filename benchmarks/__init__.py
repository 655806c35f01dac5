"""Measurements against the project's targets. Each module with a `main` is one benchmark."""

"""Search and training. Nothing here knows about hardware."""

"""The search for circuits that find events in a raw stream, and then classify them."""

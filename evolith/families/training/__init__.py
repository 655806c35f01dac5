"""How each family trains: from examples and options to its search in `evo`, and back."""

"""The search for always-on circuits: terms of the raw stream, summed in leaky integrators."""

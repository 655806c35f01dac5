"""Rewiring a netlist gate by gate, against a teacher."""

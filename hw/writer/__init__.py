"""Verilog that an engineer can review, written straight from Amaranth's statements."""

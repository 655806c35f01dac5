"""Proofs that a design's Verilog equals its model, with Yosys and ABC."""

"""Simulation: cocotb on Verilator, and the gate simulator."""

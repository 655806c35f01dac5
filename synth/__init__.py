"""Yosys, Liberty libraries, timing and energy."""

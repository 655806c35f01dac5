"""Fault campaigns: what a design still gets right when its gates break."""

"""Designs and their stages: frozen data and exact integer behaviour."""

"""Runs a function on NumPy arrays."""

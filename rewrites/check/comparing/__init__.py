"""Compares two functions, or two modules."""

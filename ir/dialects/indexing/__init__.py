"""Ops that take or put elements by index."""

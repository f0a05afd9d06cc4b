"""Chooses the inputs that a check tries."""

"""Gradients, built a step at a time."""

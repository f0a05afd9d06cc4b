"""Gradients of the ops that move elements."""

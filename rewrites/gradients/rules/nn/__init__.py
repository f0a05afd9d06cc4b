"""Gradients of a network's layers."""

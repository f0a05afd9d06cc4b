"""Ops that make, reshape, join, pad and measure tensors."""

"""Ops that make, reshape, slice, gather and scatter tensors."""

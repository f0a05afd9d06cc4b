"""Elementwise ops, reductions, products and transforms."""

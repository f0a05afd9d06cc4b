"""Gradients of arithmetic, functions, products and reductions."""

"""Quantized tensors: their conversions, and how other ops run on them."""

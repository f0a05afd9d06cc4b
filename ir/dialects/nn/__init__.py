"""Convolution, pooling, normalisation and other layers."""

"""Judges programs with quantized tensors, whose rounding is there on purpose."""

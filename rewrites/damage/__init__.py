"""Tells which layer of a model lost the accuracy, when it was quantized or changed otherwise."""

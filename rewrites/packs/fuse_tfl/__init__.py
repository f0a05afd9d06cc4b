"""Folds multiplies and adds into the weights of tfl layers, and fuses activations."""

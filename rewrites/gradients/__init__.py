"""Gradients, built a step at a time: first a skeleton of placeholders, then one rule each."""

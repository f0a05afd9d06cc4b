"""Writes pictures as SVG, PNG, DOT and HTML."""

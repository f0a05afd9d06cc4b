"""Writes pictures as SVG, PNG, DOT, GraphML and HTML."""

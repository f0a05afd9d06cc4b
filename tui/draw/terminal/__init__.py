"""Draws a layout in terminal cells."""

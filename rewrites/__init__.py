"""How a program changes."""

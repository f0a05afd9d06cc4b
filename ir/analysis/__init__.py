"""Facts computed from a program: costs, structure and values."""

"""What gradient rules build their ops with."""

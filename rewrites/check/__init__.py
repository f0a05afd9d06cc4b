"""Whether a step changed the numbers."""

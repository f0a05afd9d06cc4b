"""What a rule is, and how its pattern is matched."""

"""Real `.td` rules, each broken in one place."""

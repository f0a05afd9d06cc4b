"""The built-in rule packs, one in each module. They also use names that are not public."""

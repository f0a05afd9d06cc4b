"""Applies rules to a module, one step at a time."""

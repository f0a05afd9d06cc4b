"""Calls, control flow, variables, lists and optimizers."""

"""Inputs and rule files for the demos."""

"""Finds the rules that flags name, and lines up their stages."""

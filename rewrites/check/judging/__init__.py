"""Judges two sides on one probe."""

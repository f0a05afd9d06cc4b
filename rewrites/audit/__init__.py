"""Tests a rule on programs that are drawn to match it."""

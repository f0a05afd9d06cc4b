"""The forms of the dialects that a lowering passes through.

A module has the name of its dialect, and is imported when a text first has an op of that dialect.
"""

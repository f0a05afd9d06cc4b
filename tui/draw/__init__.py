"""Scenes, their layout, and their pictures."""

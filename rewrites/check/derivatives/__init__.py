"""Checks a gradient step against finite differences."""

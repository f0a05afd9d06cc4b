"""Reads a compiler's logs and folders as a row of states."""

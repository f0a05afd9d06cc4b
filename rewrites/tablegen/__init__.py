"""Reads TableGen DRR files as rules, with no C++ build."""

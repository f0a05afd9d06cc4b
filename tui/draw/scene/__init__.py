"""Chooses what of the IR is drawn, with its labels and marks."""

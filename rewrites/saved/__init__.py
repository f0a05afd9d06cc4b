"""Saved runs: the `.irstep` file that docs/saved-runs.md defines."""

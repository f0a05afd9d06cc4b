"""Questions about a run: why not, where to stop, and what if."""

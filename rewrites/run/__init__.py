"""Opens an input, turns a request into a run, and reports how it went."""

"""Opens an input, and turns a request into a run."""

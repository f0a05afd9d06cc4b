"""The linalg dialect. A structured op is its indexing maps, its iterators and its body."""

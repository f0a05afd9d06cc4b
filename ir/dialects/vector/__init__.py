"""The vector dialect. A vector is an array, as a tensor is."""

"""MLIR text, in and out."""

"""The TableGen language: text in, records out. Knows nothing of MLIR."""

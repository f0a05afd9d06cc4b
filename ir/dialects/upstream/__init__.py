"""MLIR's own dialects: arith, cf, scf, shape and tensor."""

"""MLIR's own dialects: affine, arith, cf, scf, shape and tensor."""

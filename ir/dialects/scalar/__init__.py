"""The arith, scf, cf, shape and tensor dialects."""

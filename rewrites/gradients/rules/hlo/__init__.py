"""Gradients of the StableHLO, mhlo and chlo ops that are not elementwise arithmetic."""

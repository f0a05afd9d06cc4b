"""The ops of StableHLO, mhlo and chlo that have no twin in tf."""

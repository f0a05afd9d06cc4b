"""Folds constants, merges equal ops, erases dead ones, and simplifies tf and HLO algebra."""

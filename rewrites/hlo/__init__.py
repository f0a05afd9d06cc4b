"""Builds HLO ops, for the rules that lower to them and for their gradients."""

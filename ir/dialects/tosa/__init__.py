"""The ops of TOSA 1.0."""

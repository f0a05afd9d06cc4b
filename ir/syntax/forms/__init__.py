"""Custom op syntax."""

"""The widgets that show a snapshot. They hold no IR."""

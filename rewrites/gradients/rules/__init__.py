"""The built-in gradient rules. Every module here is loaded; nothing else lists them."""

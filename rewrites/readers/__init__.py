"""Turns an INPUT into parts. Each format has one `@reader`, in a file of its own."""

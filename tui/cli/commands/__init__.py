"""One command in each file, imported when it runs."""

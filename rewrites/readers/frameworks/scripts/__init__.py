"""What runs under the user's Python. They import each other, and nothing of irstep."""

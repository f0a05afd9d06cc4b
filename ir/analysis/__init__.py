"""What ops reach, and copies of them cut out of their module."""

"""A compiler's dumps as steps."""

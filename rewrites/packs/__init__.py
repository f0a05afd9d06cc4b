"""The built-in rule packs. Each module is one pack, and uses only what a user's file may use."""

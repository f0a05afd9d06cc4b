"""The state behind the app. One thread owns it, and the screen sees only snapshots of it."""

"""The thread that owns the session: it serves keys in order, and publishes snapshots."""

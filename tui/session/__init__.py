"""The state behind the app. One thread owns it, and hands the screen immutable frames."""

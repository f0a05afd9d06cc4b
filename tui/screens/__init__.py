"""The screens of the app: the main one, the dialogs, and the one that picks a file."""

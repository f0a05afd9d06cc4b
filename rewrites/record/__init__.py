"""Records a real compiler, and gives what it did as steps."""

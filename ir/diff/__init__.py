"""How two modules differ in structure."""

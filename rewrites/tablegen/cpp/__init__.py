"""Translates the C++ expressions in a `.td` file. Nothing is compiled or passed to `eval`."""

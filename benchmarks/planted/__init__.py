"""The parts of the planted-fault benchmark. None of them imports the checker."""

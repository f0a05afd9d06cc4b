"""What each op costs, in each cost model."""

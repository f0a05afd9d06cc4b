"""What keys do. Each action is a function of the session; `table` lists them all."""

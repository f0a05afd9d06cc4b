"""Steps, and the timeline and branches that hold them."""

"""Places the boxes and routes the wires of a scene."""

"""The types and attributes of dialects that irstep looks into, as values."""

"""Buffers: the memref and bufferization dialects, and loops whose turns run at once."""

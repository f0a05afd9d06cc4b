"""Turns tf ops into tfl ops, with the weight transposes that TFLite's layouts need."""

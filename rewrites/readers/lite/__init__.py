"""Turns a `.tflite` flatbuffer into the `tfl` dialect, as LiteRT's importer does."""

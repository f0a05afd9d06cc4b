"""`convert.py MODEL` runs the stock converter on a Keras model or a SavedModel."""

import sys
from pathlib import Path

import tensorflow as tf
from with_tensorflow import load_keras, screen_saved_model


def converter_of(path: str) -> tf.lite.TFLiteConverter:
    if any(Path(path).glob("saved_model.pb*")):
        screen_saved_model(path)
        return tf.lite.TFLiteConverter.from_saved_model(path)
    return tf.lite.TFLiteConverter.from_keras_model(load_keras(path))


if __name__ == "__main__":
    try:
        converter = converter_of(sys.argv[1])
    except (ValueError, TypeError, OSError) as error:
        place = getattr(error, "place", None)
        where = (
            "" if place is None else f", at {'byte' if isinstance(place, int) else 'node'} {place}"
        )
        print(f"error: {sys.argv[1]}{where}: {error}", file=sys.stderr)
        sys.exit(2)
    converter.convert()

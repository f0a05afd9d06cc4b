"""Seeded inputs for the tests of layers."""

import zlib

import numpy as np


def normal(*shape, dtype=np.float32, seed=0):
    """The same values for the same arguments, whatever ran before."""
    generator = np.random.default_rng(zlib.crc32(repr((shape, seed)).encode()))
    return generator.standard_normal(shape).astype(dtype)


def tied(*shape):
    """Small whole numbers, so that many are equal."""
    return np.round(normal(*shape))


def image(rows, dtype=np.float32):
    """A matrix as one image with one channel."""
    return np.array(rows, dtype)[None, :, :, None]


def channels_first(values):
    return np.ascontiguousarray(np.moveaxis(values, -1, 1))

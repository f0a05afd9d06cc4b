"""A histogram of a tensor's finite values, in a few rows."""

from __future__ import annotations

import numpy as np

from irstep.ir.elements import Array, compact
from irstep.tui.draw.scene.captions import HEAT_SIGNS
from irstep.tui.session.rows import Row, row

_TALL, _WIDEST, _FEWEST_VALUES = 3, 40, 3


def histogram(
    values: Array, width: int, indent: int, ends: tuple[float, float] | None = None
) -> list[Row]:
    """No rows where the values have no spread, or no order. `ends` has to hold them all."""
    if values.dtype.kind in "Oc" or values.size < _FEWEST_VALUES:
        return []
    numbers = compact(values).astype(np.float64).reshape(-1)
    numbers = numbers[np.isfinite(numbers)]
    if not numbers.size:
        return []
    low, high = ends or (float(numbers.min()), float(numbers.max()))
    if low == high:
        return []
    bins, levels = max(4, min(_WIDEST, width - indent)), len(HEAT_SIGNS)
    # Scaled first, so that the span of the largest floats does not overflow.
    scale = max(-low, high)
    shares = (numbers / scale - low / scale) / (high / scale - low / scale)
    counts = np.bincount(np.minimum(shares * bins, bins - 1).astype(int), minlength=bins)
    heights = np.ceil(counts / counts.max() * levels * _TALL).astype(int)
    bars = (
        "".join((" " + HEAT_SIGNS)[level] for level in np.clip(heights - levels * line, 0, levels))
        for line in reversed(range(_TALL))
    )
    left, right, margin = f"{low:.3g}", f"{high:.3g}", " " * indent
    axis = row((f"{margin}{left} {right:>{max(1, bins - len(left) - 1)}}", "dim"))
    return [*(row(margin, (line, "value")) for line in bars), axis]

"""Measures each layer's error, and the damage that it alone does to the model's results."""

from __future__ import annotations

import math
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from irstep.ir.analysis.state import writes_state
from irstep.ir.core import Op, Value
from irstep.ir.elements import Array
from irstep.ir.errors import IrstepError
from irstep.ir.eval.inputs import Inputs
from irstep.ir.eval.samples import split
from irstep.ir.terms.quantized import uniform_of
from irstep.rewrites.check.judging.doubts import as_numbers, distance, scale_of
from irstep.rewrites.check.judging.signature import interface, mismatch
from irstep.rewrites.check.probing.budget import work_of
from irstep.rewrites.check.quantized.ends import real_inputs, with_real_ends
from irstep.rewrites.check.verdict import Error

from .causes import cause_of
from .layers import Layer, Pairing, in_real_numbers
from .runs import Alone, Data, Form, mixed
from .samples import drawn

_DAMAGE_WORK = 1 << 30
"""Damage takes a run for each layer, so a large model gets it from its first samples."""
_FLOAT_ERROR = 1e-6
_WORTH_KEEPING = 0.5
"""Layers are kept in floats until the error is at most this share of what it was."""


@dataclass
class _Errors:
    """Sums of squares, over samples."""

    error: float = 0
    reference: float = 0

    def add(self, reference: Array, other: Array) -> None:
        gap = other.astype(np.float32, copy=False) - reference.astype(np.float32, copy=False)
        self.error += float(np.vdot(gap, gap))
        self.reference += float(np.linalg.norm(reference.astype(np.float32, copy=False))) ** 2

    def add_all(self, references: Sequence[Array], others: Sequence[Array]) -> None:
        for pair in zip(references, others, strict=True):
            self.add(*pair)

    @property
    def relative(self) -> float:
        return math.sqrt(self.error / (self.reference or 1))


@dataclass(frozen=True)
class LayerLoss:
    """Errors are roots of mean squares, as shares of the first form's. `used` is the share of the
    integer range that was in use; None for floats."""

    layer: Layer
    damage: float
    own_error: float
    accumulated: float
    saturated: float
    used: float | None
    cause: str

    @property
    def is_exact(self) -> bool:
        """Whether the layer, by itself, differs by no more than floats round."""
        return max(self.damage, self.own_error) < _FLOAT_ERROR


@dataclass(frozen=True)
class Damage:
    """`losses` has the worst first. `error` is that of the results, and `remaining` what it is
    with the layers of `keep` in floats, both on the `judged` samples that damage comes from.
    `data` holds both forms' values on the first sample."""

    results: Sequence[Error]
    losses: Sequence[LayerLoss]
    keep: Sequence[Layer]
    error: float
    remaining: float
    samples: int
    judged: int
    is_drawn: bool
    data: Data


@dataclass
class _Tally:
    damage: _Errors = field(default_factory=_Errors)
    own: _Errors = field(default_factory=_Errors)
    accumulated: _Errors = field(default_factory=_Errors)
    saturated: float = 0
    stored: tuple[float, float] = (math.inf, -math.inf)
    channels: Array = field(default_factory=lambda: np.zeros(1))


def measure(
    first: Op, second: Op, given: Inputs | None, seed: int = 0
) -> Generator[str, None, Damage]:
    """Yields words for its progress. Raises IrstepError if the two cannot be paired."""
    samples = [] if given is None else split(first, given)
    samples = [real_inputs(first, second, sample) for sample in samples]
    first, second = with_real_ends(first, second)
    _check_pair(first, second)
    samples = samples or drawn(first, second, seed)
    study = _Study(first, second, samples[0])
    run_work = len(study.tallies) * work_of(first, {}) // 2
    judged = max(1, min(len(samples), _DAMAGE_WORK // (run_work + 1)))
    for number, sample in enumerate(samples):
        for _ in study.take(sample, with_damage=number < judged):
            yield f"sample {number + 1:,} of {len(samples):,}"
    losses = [
        _loss_of(*item, study.data, len(samples), given is None) for item in study.tallies.items()
    ]
    losses.sort(key=lambda loss: -loss.damage)
    keep, remaining = _worth_keeping(losses), _Errors()
    for sample in samples[:judged]:
        yield "the layers to keep in floats"
        remaining.add_all(*study.without(keep, sample))
    figures = study.whole.relative, remaining.relative, len(samples), judged
    return Damage(study.results, losses, keep, *figures, given is None, study.data)


class _Study:
    """The layers are found on one sample. `take` then adds each sample to their tallies."""

    def __init__(self, first: Op, second: Op, sample: Inputs) -> None:
        self.first, self.second = Form(first), Form(second)
        keys = interface(first, second).after.keys
        own = (f"arg{argument.index}" for argument in second.body.arguments)
        self._keys = {key: keys.get(key, key) for key in own}
        given = {
            keys.get(key, key): v
            for n, v in enumerate(self.second.results)
            for key in [f"result{n}"]
        }
        self._results = [given[f"result{n}"] for n in range(len(given))]
        self._opening = sample
        self.data = self.first.run(sample) | self._run_second(sample)
        self.tallies = {layer: _Tally() for layer in _layers(first, second, self._keys, self.data)}
        self.whole, self._alone = _Errors(), Alone(self.data)
        self._gaps, self._scales = np.zeros((2, len(given)))

    def _run_first(self, sample: Inputs) -> Data:
        return self.data if sample is self._opening else self.first.run(sample)

    def _run_second(self, sample: Inputs) -> Data:
        return self.second.run(
            {own: sample[key] for own, key in self._keys.items() if key in sample}
        )

    def take(self, sample: Inputs, with_damage: bool) -> Iterator[None]:
        plain = self._run_first(sample)
        own = self.data if sample is self._opening else self._run_second(sample)
        old = [as_numbers(np.asarray(plain[value])) for value in self.first.results]
        new = [as_numbers(np.asarray(own[value])) for value in self._results]
        self._gaps = np.maximum(self._gaps, [gap.max(initial=0) for gap in map(distance, old, new)])
        self._scales = np.maximum(self._scales, list(map(scale_of, old)))
        if with_damage:
            self.whole.add_all(old, new)
        for layer, tally in self.tallies.items():
            _count(tally, layer, plain, own, self._alone)
            if with_damage:
                is_exact = tally.own.relative < _FLOAT_ERROR
                tally.damage.add_all(
                    old, old if is_exact else mixed(self.first, plain, self._alone, [layer])
                )
            yield

    def without(self, keep: Sequence[Layer], sample: Inputs) -> tuple[list[Array], list[Array]]:
        """The first form's results, and the second's with the layers `keep` from the first."""
        plain, others = self._run_first(sample), [k for k in self.tallies if k not in keep]
        old = [np.asarray(plain[value]) for value in self.first.results]
        return old, mixed(self.first, plain, self._alone, others)

    @property
    def results(self) -> list[Error]:
        figures = enumerate(zip(self._gaps, self._scales, strict=True))
        found = ((n, Error.of("", np.asarray(gap), scale)) for n, (gap, scale) in figures)
        return [replace(error, result=f"result{n}") for n, error in found]


def _check_pair(first: Op, second: Op) -> None:
    if (unlike := mismatch(first, second)) is not None:
        raise IrstepError(f"the two models cannot be paired: {unlike.reason}")
    for function in (first, second):
        if writes_state(function) or len(function.regions[0].blocks) > 1:
            raise IrstepError(
                f"@{function.symbol} writes variables or has several blocks, "
                "so that no layer of it can be run alone"
            )


def _layers(first: Op, second: Op, keys: dict[str, str], data: Data) -> list[Layer]:
    by_key = {f"arg{argument.index}": argument for argument in first.body.arguments}
    arguments: dict[Value, Value] = {
        argument: by_key[key]
        for argument, key in zip(second.body.arguments, keys.values(), strict=True)
        if key in by_key
    }
    layers = Pairing(second, arguments, data).layers
    if not any(layer.partner.op is not None for layer in layers):
        raise IrstepError(
            "the two models cannot be paired: no value of the second has the name, the op or the "
            "numbers of one that follows from the same values in the first"
        )
    return layers


def _count(tally: _Tally, layer: Layer, plain: Data, own: Data, alone: Alone) -> None:
    reference, stored = (
        in_real_numbers(layer.partner, plain[layer.partner]),
        np.asarray(own[layer.value]),
    )
    tally.own.add(reference, alone.run(layer, plain))
    tally.accumulated.add(reference, in_real_numbers(layer.value, stored))
    tally.saturated += alone.saturated
    if stored.size and uniform_of(layer.value.type):
        tally.stored = (
            min(tally.stored[0], float(stored.min())),
            max(tally.stored[1], float(stored.max())),
        )
        sizes = np.abs(reference).reshape(-1, reference.shape[-1] if reference.ndim else 1).max(0)
        tally.channels = (
            np.maximum(tally.channels, sizes) if tally.channels.size in (1, sizes.size) else sizes
        )


def _loss_of(layer: Layer, tally: _Tally, data: Data, samples: int, is_drawn: bool) -> LayerLoss:
    uniform, saturated = uniform_of(layer.value.type), tally.saturated / samples
    span = max(tally.stored[1] - tally.stored[0], 0)
    used = span / (uniform.storage.highest - uniform.storage.lowest) if uniform else None
    errors = tally.damage.relative, tally.own.relative, tally.accumulated.relative
    cause = cause_of(layer, data, tally.channels, max(errors[:2]), saturated, used, is_drawn)
    return LayerLoss(layer, *errors, saturated, used, cause)


def _worth_keeping(losses: Sequence[LayerLoss]) -> list[Layer]:
    """The fewest of the worst. Errors of different layers add as independent ones do."""
    left = total = sum(loss.damage**2 for loss in losses)
    keep = []
    for loss in losses:
        if left <= _WORTH_KEEPING**2 * total or loss.is_exact:
            break
        keep.append(loss.layer)
        left -= loss.damage**2
    return keep

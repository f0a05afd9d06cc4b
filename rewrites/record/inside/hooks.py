"""The callbacks through which a compiler's library tells the recorder what it does.

No exception leaves one. After a fault of ours nothing more is recorded, and the compiler goes on.
"""

from __future__ import annotations

import atexit
import ctypes
import inspect
import re
import threading
from collections.abc import Callable
from functools import partial
from traceback import walk_stack

from . import layout
from .detours import Detour, address_of
from .layout import BYTES, WORDS, word
from .library import WORD, Library, Stream, scratch
from .listening import Listening
from .names import plain_name
from .pipeline import Compilation, Pipeline
from .signals import Shield
from .spool import Spool

_PATTERN = b"`apply-pattern pattern: "
_PASS = re.compile(rb"`pass-execution` running `(.*)` on Operation")
_DRIVER = re.compile(rb"GreedyPatternRewriteIteration\((\d+)\)|walk-and-apply|apply-conversion")
_MATCHED = 8
"""Which capture of the applicator's closure is `bool &matched`. The first is the rewriter."""
_DESTROY = 3
_REMEMBERED = 8


class _Run:
    """One call of `PassManager::run`. `pipeline` is None once it is no longer recorded."""

    def __init__(self, library: Library, context: int, holds_gil: bool) -> None:
        self.context = context
        self.stream = Stream(library)
        self.pipeline: Pipeline | None = None
        # The compiler runs with the GIL or without, as its caller chose.
        self.kind = ctypes.PYFUNCTYPE if holds_gil else ctypes.CFUNCTYPE
        self.transforms: dict[int, Callable[[int], None]] = {}


class _Thread(threading.local):
    def __init__(self) -> None:
        self.runs: list[_Run] = []
        self.parts: dict[tuple[int, int], Compilation] = {}


class Hooks:
    """Once installed it must never be freed."""

    def __init__(self, library: Library, spool: Spool, compiler: str) -> None:
        self._library, self._spool, self._compiler = library, spool, compiler
        self._thread = _Thread()
        self._names: dict[bytes, tuple[str, bool]] = {}
        self._ours: set[int] = set()
        self._missed = WORD()
        self._shield = Shield()
        self._listening = Listening(library, self._tell)
        self._detour = Detour(library.addresses["PassManager::run"])
        self._running = ctypes.CFUNCTYPE(ctypes.c_bool, WORD, WORD, ctypes.c_int)(self._run)
        self._invoker = ctypes.CFUNCTYPE(None, WORD, WORD, WORD)(self._handle)
        self._manager = ctypes.CFUNCTYPE(ctypes.c_bool, WORD, WORD, ctypes.c_int)(self._manage)
        self._main = threading.main_thread().ident

    def install(self, main_state: int) -> None:
        """`main_state` is the address of the main thread's state in Python."""
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self))
        self._listening.install()
        self._detour.replace(
            address_of(self._running),
            main_state,
            address_of(self._shield.lift),
            ctypes.addressof(self._shield.pending),
            ctypes.addressof(self._missed),
        )
        atexit.register(self._tell_missed)

    def _tell_missed(self) -> None:
        if self._missed.value:
            self._spool.hint(
                f"{self._compiler} ran passes on its own threads, which are left alone"
            )

    def _run(self, manager: int, op: int, holds_gil: int) -> bool:
        kind = ctypes.PYFUNCTYPE if holds_gil else ctypes.CFUNCTYPE
        undo: list[Callable[[], object]] = []
        run = None
        try:
            run = self._enter(op, bool(holds_gil), undo)
        except Exception as error:  # noqa: BLE001 - noted, and the compiler goes on
            self._give_up(error)
        succeeded: bool = kind(ctypes.c_bool, WORD, WORD)(self._detour.original)(manager, op)
        if run is not None:
            self._tell(lambda pipeline, _: pipeline.end(succeeded))
        for action in reversed(undo):
            try:
                action()
            except Exception as error:  # noqa: BLE001 - noted, and the compiler goes on
                self._give_up(error)
        if threading.get_ident() == self._main:
            self._shield.lower()
        return succeeded

    def _enter(self, op: int, holds_gil: bool, undo: list[Callable[[], object]]) -> _Run | None:
        library, runs, top = self._library, self._thread.runs, layout.top_of(op)
        if runs and runs[-1].pipeline and runs[-1].pipeline.mirror.top == top:
            return None
        if _is_grappler(top):
            self._spool.hint("Grappler's passes over TensorFlow's graphs are left out")
            return None
        context = library.call("Attribute::getContext", op + 24)
        run = _Run(library, context, holds_gil)
        undo += [run.stream.close, runs.pop]
        runs.append(run)
        if all(outer.context != context for outer in runs[:-1]):
            if library.holds("MLIRContext::hasActionHandler", context):
                self._spool.note("a pipeline had an action handler already, so it is one step")
            else:
                if library.holds("MLIRContext::isMultithreadingEnabled", context):
                    threads = partial(library.call, "MLIRContext::disableMultithreading", context)
                    threads(True)
                    undo.append(partial(threads, False))
                self._attach(context)
                undo.append(partial(self._detach, context))
        self._listening.active.value += 1
        undo.append(self._listening.leave)
        run.pipeline = Pipeline(library, run.stream, context, self._part(context, top), self._spool)
        undo.append(run.pipeline.close)
        run.pipeline.begin()
        return run

    def _part(self, context: int, top: int) -> Compilation:
        """A module may have been freed since its last pipeline, and another made in its place."""
        parts = self._thread.parts
        part = parts.pop((context, top), None)
        if part is None or part.mirror.resemblance() <= 0.5:
            part = Compilation(self._spool, self._compiler, top)
        parts[context, top] = part
        if len(parts) > _REMEMBERED:
            del parts[next(iter(parts))]
        return part

    def _attach(self, context: int) -> None:
        # A libstdc++ std::function: two words of its own, its manager and its invoker.
        function = (WORD * 4)(context, 0, address_of(self._manager), address_of(self._invoker))
        self._library.call(
            "MLIRContext::registerActionHandler", context, ctypes.addressof(function)
        )
        self._ours.add(context)

    def _detach(self, context: int) -> None:
        if context in self._ours:
            _memory, empty = scratch(4)
            self._library.call("MLIRContext::registerActionHandler", context, empty)

    def _manage(self, target: int, _source: int, operation: int) -> bool:
        if operation == _DESTROY:
            self._ours.discard(word(target))
        return False

    def _handle(self, _: int, transform: int, action: int) -> None:
        code, closure = WORDS[transform >> 3], WORDS[(transform >> 3) + 1]
        runs = self._thread.runs
        after: Callable[[Pipeline, Stream], None] | None = None
        if not runs:
            ctypes.CFUNCTYPE(None, WORD)(code)(closure)
            return
        run = runs[-1]
        try:
            # The fourth virtual function of an action prints it.
            self._library.at(word(word(action) + 24))(action, run.stream.address, 0, 0, 0, 0)
            title = run.stream.take_short()
            if title.startswith(_PATTERN):
                name, is_skipped = self._names.get(title) or self._learn(title)
                if run.pipeline is not None:
                    self._listening.follow(run.pipeline, word(closure))
                    run.pipeline.begin_attempt(name, word(word(action + 16)), is_skipped)
                if is_skipped:
                    return
                after = partial(_end_attempt, word(closure + 8 * _MATCHED))
            elif run.pipeline is not None:
                after = self._begin(run, run.pipeline, title, action)
        except Exception as error:  # noqa: BLE001 - noted, and the compiler goes on
            self._give_up(error)
        if code not in run.transforms:
            run.transforms[code] = run.kind(None, WORD)(code)
        run.transforms[code](closure)
        if after is not None:
            self._tell(after)

    def _learn(self, title: bytes) -> tuple[str, bool]:
        name = plain_name(title[len(_PATTERN) :].decode(errors="replace"))
        self._names[title] = name, self._spool.skips(name)
        return self._names[title]

    def _begin(
        self, run: _Run, pipeline: Pipeline, title: bytes, action: int
    ) -> Callable[[Pipeline, Stream], None] | None:
        if found := _PASS.match(title):
            op = word(word(action + 16))
            if layout.top_of(op) != pipeline.mirror.top:
                return None
            pipeline.begin_pass(plain_name(found.group(1).decode(errors="replace")), op)
            return partial(self._end_pass, run.context)
        if found := _DRIVER.search(title):
            pipeline.begin_driver(found.group(1) in (None, b"1"))
            return lambda pipeline, _: pipeline.end_driver(b"conversion" in title)
        return None

    def _end_pass(self, context: int, pipeline: Pipeline, _: Stream) -> None:
        pipeline.end_pass()
        # Shardy's passes put their own handler in the place of ours, and then remove it.
        if not self._library.holds("MLIRContext::hasActionHandler", context):
            self._attach(context)

    def _tell(self, action: Callable[[Pipeline, Stream], None]) -> None:
        runs = self._thread.runs
        if runs and runs[-1].pipeline is not None:
            try:
                action(runs[-1].pipeline, runs[-1].stream)
            except Exception as error:  # noqa: BLE001 - noted, and the compiler goes on
                self._give_up(error)

    def _give_up(self, error: Exception) -> None:
        why = f"{type(error).__name__}: {error}"
        self._spool.note(f"the recorder stopped within a pipeline, and let it go on: {why}")
        self._thread.parts.clear()
        for run in self._thread.runs[-1:]:
            if run.pipeline is not None:
                run.pipeline.events.lose()
            run.pipeline = None


def _is_grappler(top: int) -> bool:
    """TensorFlow runs these pipelines for each function that it traces, saves or restores."""
    shape = layout.Layout(top)
    blocks = (block for region in shape.read_op(top).regions for block, _ in region)
    first = next((op for block in blocks for op in shape.ops_in(block)), 0)
    if not first or not layout.name_of(first).startswith(b"tfg."):
        return False
    return not any(
        frame.f_code.co_filename.endswith("pywrap_mlir.py")
        for frame, _ in walk_stack(inspect.currentframe())
    )


def _end_attempt(matched: int, pipeline: Pipeline, _: Stream) -> None:
    pipeline.end_attempt(bool(BYTES[matched]))

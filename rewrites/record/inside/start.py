"""Waits for a script to import a compiler, and then attaches the recorder to it."""

from __future__ import annotations

import json
import os
import shlex
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib.machinery import ExtensionFileLoader, ModuleSpec
from pathlib import Path
from types import ModuleType

from . import dumping
from .compilers import COMPILERS, Compiler, run_tool, unsuited_platform
from .spool import SETTINGS, Spool
from .symbols import loaded, thread_state


class Recorder:
    """To be made on the main thread. The spool's settings hold `disabled` and `cache`."""

    def __init__(self, folder: str) -> None:
        settings = json.loads(Path(folder, SETTINGS).read_text())
        self.spool, self._cache = Spool(folder, settings["disabled"]), Path(settings["cache"])
        self._waiting = {one.package: one for one in COMPILERS if one.package}
        self._main = 0 if unsuited_platform() else thread_state()

    def attach(self, compiler: Compiler, path: str) -> str | None:
        """Gives why the compiler cannot be recorded pattern by pattern, if so."""
        # Imported late: most processes never load a compiler, and other platforms cannot load it.
        from .trust import UntrustedError, attach

        try:
            attach(compiler, path, self.spool, self._cache, self._main)
        except (UntrustedError, OSError) as error:
            return str(error)
        return None

    def notice(self, name: str) -> None:
        """The extension module `name` has been loaded."""
        compiler = self._waiting.get(name.partition(".")[0])
        if compiler is None:
            return
        why = unsuited_platform()
        path = None if why else loaded(compiler.library)
        if path or why or name.endswith("._mlir"):
            del self._waiting[compiler.package]
            why = self.attach(compiler, path) if path else why or f"it has no {compiler.library}"
            if why:
                dumping.arrange(compiler, self.spool, why)

    def host_tools(self, module: ModuleType) -> None:
        """IREE's `compile_str` and its like start a program that is a call of the library."""
        find = module.find_tool

        def find_tool(name: str) -> str:
            real: str = find(name)
            library = Path(real).resolve().with_name("libIREECompiler.so")
            if name not in ("iree-compile", "iree-opt") or not library.exists():
                return real
            words = host_command(str(self.spool.folder), str(library), [real])
            stand_in = self.spool.folder / f"{name}-{os.getpid()}"
            stand_in.write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n')
            stand_in.chmod(0o700)
            return str(stand_in)

        vars(module)["find_tool"] = find_tool


def start(folder: str) -> None:
    """What `sitecustomize` calls. A process that outlives the spool is left alone."""
    with suppress(FileNotFoundError):
        recorder, create = Recorder(folder), ExtensionFileLoader.create_module

        def create_module(loader: ExtensionFileLoader, spec: ModuleSpec) -> ModuleType:
            module = create(loader, spec)
            try:
                recorder.notice(spec.name)
            except Exception as error:  # noqa: BLE001 - noted, and the script goes on
                recorder.spool.note(f"the recorder could not attach to {spec.name}: {error!r}")
            return module

        type.__setattr__(ExtensionFileLoader, "create_module", create_module)
        if not unsuited_platform():
            dumping.after_import("iree.compiler.tools.binaries", recorder.host_tools)


def host_command(folder: str, library: str, words: Sequence[str]) -> list[str]:
    """The command that runs the tool `words` from its library, recorded into a spool."""
    launch = str(Path(__file__).with_name("launch.py"))
    return [sys.executable, "-E", launch, "host", folder, library, *words]


def host(folder: str, library: str, *words: str) -> int:
    compiler = next(one for one in COMPILERS if Path(library).name.startswith(one.library))
    recorder = Recorder(folder)
    if why := recorder.attach(compiler, library):
        recorder.spool.note(f"its library cannot be recorded: {why}")
    for number in (signal.SIGINT, signal.SIGPIPE):
        signal.signal(number, signal.SIG_DFL)
    return run_tool(library, words)

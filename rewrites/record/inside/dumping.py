"""Records pass by pass, with a compiler's own dumps, where its patterns cannot be watched."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from functools import partial, wraps
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType

from .compilers import Compiler
from .spool import DUMPS, Spool


def arrange(compiler: Compiler, spool: Spool, why: str) -> None:
    note = f"this build of {compiler.name} is recorded pass by pass, not pattern by pattern: {why}"

    def new_folder() -> str:
        folder = spool.new_part() / DUMPS
        folder.mkdir()
        return str(folder)

    if compiler.bindings is None:
        after_import("tensorflow.lite.python.convert", partial(_dump_converter, new_folder))
    else:
        after_import(f"{compiler.bindings}.passmanager", partial(_dump_managers, new_folder))
    spool.note(note)


def after_import(name: str, then: Callable[[ModuleType], None]) -> None:
    if name in sys.modules:
        then(sys.modules[name])
    else:
        sys.meta_path.insert(0, _Watcher(name, then))


class _Watcher:
    """A finder that leaves once it has seen its module."""

    def __init__(self, name: str, then: Callable[[ModuleType], None]) -> None:
        self._name, self._then = name, then

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target) if name == self._name else None
        if spec is not None and spec.loader is not None:
            execute = spec.loader.exec_module

            def exec_module(module: ModuleType) -> None:
                sys.meta_path.remove(self)
                execute(module)
                self._then(module)

            vars(spec.loader)["exec_module"] = exec_module
        return spec


def _dump_converter(new_folder: Callable[[], str], module: ModuleType) -> None:
    """Every TFLiteConverter builds its flags here."""
    build = module.build_conversion_flags

    @wraps(build)
    def build_conversion_flags(*given: object, **named: object) -> object:
        flags = build(*given, **named)
        if not flags.debug_options.ir_dump_dir:
            flags.debug_options.ir_dump_dir = new_folder()
        return flags

    vars(module)["build_conversion_flags"] = build_conversion_flags


def _dump_managers(new_folder: Callable[[], str], module: ModuleType) -> None:
    """A manager's printing cannot be switched off again, so a copy of it runs in its place."""
    manager_class = module.PassManager
    run = manager_class.run

    def run_printing(manager: object, operation: ModuleType) -> object:
        copy = manager_class.parse(str(manager), operation.context)
        copy.enable_ir_printing(
            print_before_all=True,
            enable_debug_info=True,
            print_generic_op_form=True,
            tree_printing_dir_path=new_folder(),
        )
        return run(copy, operation)

    manager_class.run = run_printing

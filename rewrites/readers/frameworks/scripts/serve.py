"""`serve.py SCRIPT FOLDER` does the jobs that FOLDER lists, and writes there what each gives.

A job is the name of a function of SCRIPT and a path. The function yields a label, MLIR text and
notes for each part. `serve.py MODULE` only tells, by its exit status, whether MODULE is installed.
"""

from __future__ import annotations

import contextlib
import importlib
import importlib.util
import json
import sys
from pathlib import Path


def serve(script: str, folder: Path) -> None:
    request = json.loads((folder / "request").read_text())
    # Some systems have no such limit, or a lower one already.
    with contextlib.suppress(ImportError, ValueError):
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (request["memory"], request["memory"]))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    module = importlib.import_module(script)
    for number, (function, path) in enumerate(request["jobs"]):
        parts: list[tuple[str, str, list[str]]] = []
        try:
            for label, text, notes in getattr(module, function)(path):
                file = folder / f"{number}.{len(parts)}.mlir"
                file.write_text(text, "utf-8", "surrogateescape")
                parts.append((label, file.name, notes))
            answer: dict[str, object] = {"parts": parts}
        except Exception as error:  # noqa: BLE001 - a framework raises any kind at a bad file
            message = str(error) or type(error).__name__
            answer = {"error": message, "place": getattr(error, "place", None)}
        (folder / f"{number}.answer").write_text(json.dumps(answer))


if __name__ == "__main__":
    if len(sys.argv) == 2:
        sys.exit(importlib.util.find_spec(sys.argv[1]) is None)
    serve(sys.argv[1], Path(sys.argv[2]))

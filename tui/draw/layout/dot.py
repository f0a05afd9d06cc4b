"""Running Graphviz's dot: the copy inside pygraphviz, or else the system's."""

from __future__ import annotations

import shutil
import subprocess

from irstep.ir.errors import IrstepError


def node_columns(source: str) -> dict[str, float]:
    """The x of each node's centre, in inches, when dot lays out the graph in `source`."""
    rows = (line.split(maxsplit=3) for line in _plain(source).splitlines() if line[:5] == "node ")
    return {name: float(x) for _, name, x, _ in rows}


def _plain(source: str) -> str:
    try:
        import pygraphviz
    except ImportError:
        return _plain_from_system(source)
    graph = pygraphviz.AGraph(string=source)
    try:
        plain: bytes = graph.draw(format="plain", prog="dot")
    except ValueError as error:
        raise IrstepError(f"Graphviz could not lay out the graph: {error}") from None
    finally:
        graph.close()
    return plain.decode()


def _plain_from_system(source: str) -> str:
    program = shutil.which("dot")
    if program is None:
        raise IrstepError(
            "drawing needs Graphviz: run `pip install pygraphviz`, or put Graphviz's `dot` on PATH"
        )
    try:
        done = subprocess.run([program, "-Tplain"], input=source, capture_output=True, text=True)
    except OSError as error:
        raise IrstepError(f"cannot run {program}: {error.strerror}") from None
    if done.returncode:
        raise IrstepError(f"Graphviz could not lay out the graph: {done.stderr.strip()}")
    return done.stdout

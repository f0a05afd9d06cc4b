"""Records a build on a module whose rewrites are known, to see if its layouts are those expected.

This runs in a child process, since a wrong guess at a layout ends the process.
"""

from __future__ import annotations

import json
import struct
from collections.abc import Callable
from pathlib import Path

from .spool import EVENTS, NOTES, WEIGHTS

_WEIGHTS = struct.pack("<256f", *range(256))
_SEVEN = ", ".join(["i32"] * 7)
_TEXT = f"""
func.func private @one(tensor<2xi32>) -> tensor<2xi32>
func.func private @many(i32) -> ({_SEVEN})
func.func @main(%x: i32 loc("x"), %flag: FLAG) -> (i32, tensor<256xf32>, tensor<2xi32>) {{
  %w = arith.constant dense<"0x{_WEIGHTS.hex()}"> : tensor<256xf32>
  %r = arith.constant dense_resource<blob> : tensor<2xi32>
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %many:7 = func.call @many(%x) : (i32) -> ({_SEVEN})
  %a = arith.addi %many#6, %one : i32
  %b = arith.addi %a, %two {{mark}} : i32 loc("sum")
  %c = arith.muli %b, %x : i32 loc("product")
  %d = "BRANCH"(%flag) ({{
    %e = func.call @one(%r) : (tensor<2xi32>) -> tensor<2xi32>
    "YIELD"(%e) : (tensor<2xi32>) -> ()
  }}, {{
    "YIELD"(%r) : (tensor<2xi32>) -> ()
  }}) : (FLAG) -> tensor<2xi32>
  return %c, %w, %d : i32, tensor<256xf32>, tensor<2xi32>
}}
{{-# dialect_resources: {{ builtin: {{ blob: "0x040000000700000009000000" }} }} #-}}
"""


def text(has_scf: bool) -> str:
    """No op with two regions is in every compiler."""
    branch, end, flag = (
        ("scf.if", "scf.yield", "i1")
        if has_scf
        else ("stablehlo.if", "stablehlo.return", "tensor<i1>")
    )
    return _TEXT.replace("BRANCH", branch).replace("YIELD", end).replace("FLAG", flag)


def faults_in(folder: Path) -> list[str]:
    """What is wrong with the recording of canonicalize on `text`, in the spool `folder`."""
    if (folder / NOTES).exists():
        return [json.loads(line) for line in (folder / NOTES).read_text().splitlines()]
    files = sorted(folder.glob(f"*/{EVENTS}"))
    events = [json.loads(line) for line in files[-1].read_text().splitlines()] if files else []
    terms = [event[1:] for event in events if event[0] in ("text", "entries", "weights")]
    changes = [event for event in events if event[0] == "change"]
    gone = {number for change in changes for number in change[4]}
    rows = {row[0]: row for change in changes for row in change[3] if row[0] not in gone}
    kinds, applied, name = [change[1] for change in changes], [], ""
    for event in events:
        if event[0] == "try":
            name = terms[event[1]][0]
        elif event[0] == "yes":
            applied.append(name)
    named = {terms[row[3]][0].strip('"'): row for row in rows.values()}
    kept = [path.read_bytes() for path in folder.glob(f"{WEIGHTS}/*")]
    checks: dict[str, Callable[[], object]] = {
        "the pass was not seen to end": lambda: events[-2:] == [["end"], ["done", True]],
        "the outcomes of attempts are misread": lambda: applied == ["AddIAddConstant"],
        "the compiler's reasons are not heard": lambda: any(
            event[0] == "no" and "arith" in terms[event[1]][0] for event in events if event[1:]
        ),
        "the listener is not heard": lambda: kinds.count("dead") == 3,
        "ops are misread": lambda: (
            len(rows) == 15
            and any([len(region) for region in row[10]] == [1, 1] for row in rows.values())
            and named["arith.muli"][4][0] == named["arith.addi"][0] + 1
            and [terms[type_][0] for type_ in rows[named["arith.addi"][4][0] - 7][5]] == ["i32"] * 7
            and terms[named["arith.muli"][8]] == ['"product"']
        ),
        "attributes are misread": lambda: all(
            [each] in terms for each in ("3 : i32", "@many", '"mark"', '"x"')
        ),
        "constants are misread": lambda: sorted(kept) == [_WEIGHTS, struct.pack("<2i", 7, 9)],
    }
    return [fault for fault, holds in checks.items() if not _holds(holds)]


def _holds(check: Callable[[], object]) -> bool:
    try:
        return bool(check())
    except LookupError:
        return False

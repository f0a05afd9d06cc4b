"""Runs a command in this process, which is much quicker than starting one."""

import contextlib
import io
import json
import re
from dataclasses import dataclass
from pathlib import Path

from irstep.tui.cli import main


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def cli(*words):
    out, err = io.TextIOWrapper(io.BytesIO(), encoding="utf-8"), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            status = main([str(word) for word in words])
        except SystemExit as stop:
            status = stop.code
    out.flush()
    return Result(status, out.buffer.getvalue().decode(), err.getvalue())


def write(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return name


def function(body, arguments="%x: T", results="T", type_="tensor<4xf32>", name="main"):
    """`T` stands for `type_`. Each op of `body` is `result = Op operands`, all of type T."""
    lines = []
    for statement in body.split(";")[:-1]:
        result, _, op, *operands = statement.split()
        types = ", ".join(["T"] * len(operands))
        lines.append(f'  {result} = "tf.{op}"({", ".join(operands)}) : ({types}) -> T')
    text = [f"func.func @{name}({arguments}) -> ({results}) {{", *lines]
    text += [f"  return {body.split(';')[-1].strip()} : {results}", "}\n"]
    return re.sub(r"\bT\b", type_, "\n".join(text))

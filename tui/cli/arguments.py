"""Every command and flag, in one table, so that a flag means the same wherever it goes."""

from __future__ import annotations

import argparse
import contextlib
import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

Parser = argparse.ArgumentParser
Flags = Callable[[Parser], None]


def _count(text: str) -> int:
    if not (text.isascii() and text.isdigit()):
        raise argparse.ArgumentTypeError(f"needs a whole number, not '{text}'")
    return int(text)


def _share(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 <= float(text) < math.inf:
            return float(text)
    raise argparse.ArgumentTypeError(f"needs a number from 0 up, such as 1e-3, not '{text}'")


def _step(text: str) -> int | str:
    return text if text == "all" else _count(text)


def _input(parser: Parser) -> None:
    parser.add_argument(
        "input",
        metavar="INPUT",
        help="MLIR, - for stdin, a dump, a .irstep, .tflite, Keras, SavedModel, GraphDef or HLO",
    )


def _pair(parser: Parser) -> None:
    parser.add_argument("input", metavar="BEFORE")
    parser.add_argument("after", metavar="AFTER")


def _part(parser: Parser) -> None:
    parser.add_argument("--func", metavar="F", help="the function to work on")
    parser.add_argument(
        "--part", metavar="N", type=_count, help="a '// -----' part or a signature, from 1"
    )
    parser.add_argument(
        "--python", metavar="EXE", help="the Python with TensorFlow or JAX (default: python3)"
    )
    parser.add_argument(
        "--opt",
        metavar="TOOL",
        help="your *-opt, to print the generic form so that no op is opaque",
    )


def _json(parser: Parser) -> None:
    parser.add_argument("--json", action="store_true", help="write the result as JSON")


def _output(what: str, required: bool = False) -> Flags:
    def add(parser: Parser) -> None:
        parser.add_argument("-o", dest="output", metavar="OUT", required=required, help=what)

    return add


def _rule_options(parser: Parser) -> None:
    add = parser.add_argument_group("rule options").add_argument
    add("-I", dest="include_dirs", metavar="DIR", action="append", help="where .td includes are")
    add("--library", metavar="FILE", help="the function library for the quantize pack")
    add(
        "--assume",
        metavar="HELPER=true|false",
        action="append",
        help="the value of a C++ condition of a .td rule, in place of irstep's answer",
    )
    add(
        "--order",
        choices=("top-down", "bottom-up"),
        help="the order in which .td rules visit ops (default top-down)",
    )


def _rules(parser: Parser) -> None:
    add = parser.add_argument_group("rules").add_argument
    add(
        "--rules",
        metavar="R",
        action="append",
        help="a stage: a pack, a .py or .td file, or several between commas; repeatable",
    )
    add("--disable", metavar="RULE", action="append", help="leave a rule out")
    add("--max-steps", metavar="N", type=_count, help="stop after N steps (default 100000)")
    add(
        "--break",
        dest="breaks",
        metavar="SPEC",
        action="append",
        help="a breakpoint: rule:NAME, op:tf.Mul, %%12, loc:TEXT, line:N, cost[:MODEL] or verdict",
    )
    _rule_options(parser)


def _gradients(switch: bool) -> Flags:
    def flags(parser: Parser) -> None:
        add = parser.add_argument_group("gradients").add_argument
        if switch:
            add("--grad", action="store_true", help="build the function's gradient first")
        add("--wrt", help="argument numbers, %%names or 'weights' (default: all float arguments)")
        add(
            "--before-grad", metavar="R", action="append", help="a stage to run before the gradient"
        )
        add("--lower", action="store_true", help="then turn *Grad ops into primitives")
        add("--gradients", metavar="FILE.py", action="append", help="add or replace gradient rules")

    return flags


def _foreign_gradient(parser: Parser) -> None:
    add = parser.add_argument_group("gradients").add_argument
    add("--gradient", action="store_true", help="judge AFTER as the gradient of BEFORE")
    add("--wrt", help="the arguments that its results belong to (default: all float ones)")


def _inputs(parser: Parser) -> None:
    add = parser.add_argument_group("inputs").add_argument
    add("--inputs", metavar="IN.npz", help="your own inputs, as arg0, arg1, …")
    add("--seed", metavar="N", type=_count, default=0, help="the seed of random inputs")


def _numbers(parser: Parser) -> None:
    _inputs(parser)
    add = parser.add_argument_group("verdicts").add_argument
    add("--strict", action="store_true", help="exit 1 for 'edge' and for all that is not judged")
    add("--tolerance", metavar="X", type=_share, help="accept errors up to X of a result's scale")


def _running(parser: Parser) -> None:
    parser.add_argument(
        "--check",
        action="store_true",
        help="tell if each step changed the numbers (implied by --strict, --tolerance, "
        "--expect and --witness)",
    )
    parser.add_argument("--save", metavar="S.irstep", help="save the run, to open it anywhere")
    _output("write the final IR")(parser)
    _witness(parser)


def _witness(parser: Parser) -> None:
    parser.add_argument(
        "--expect", metavar="OUT.npz", help="the framework's own results, to compare both ends with"
    )
    parser.add_argument(
        "--witness", metavar="W.npz", help="save the first finding's inputs and results"
    )


def _screen(parser: Parser) -> None:
    add = parser.add_argument_group("screen").add_argument
    add("--ascii", action="store_true", help="draw with ASCII only")
    add("--theme", choices=("dark", "light"), default="dark")


def _own(*names: str, **options: str) -> Flags:
    def add(parser: Parser) -> None:
        parser.add_argument(
            *names,
            metavar=options.get("metavar"),
            nargs=options.get("nargs"),
            help=options["help"],
        )

    return add


def _recording(parser: Parser) -> None:
    parser.usage = "irstep record [-o RUN.irstep] [--disable TEXT]... [--check] -- COMMAND..."
    parser.usage += "\n       irstep record MODEL [--python EXE] [-o RUN.irstep] ..."
    parser.add_argument(
        "model",
        metavar="MODEL",
        nargs="?",
        help="a Keras model or SavedModel to convert to .tflite",
    )
    _output("save the recording, in place of opening the app")(parser)
    add = parser.add_argument
    add("--check", action="store_true", help="list the steps, and tell if each changed the numbers")
    add("--disable", metavar="TEXT", action="append", help="skip patterns whose names hold TEXT")
    add("--rules", metavar="FILE.td", action="append", help="the compiler's patterns, to link to")
    add("--break", dest="breaks", metavar="SPEC", action="append", help="a breakpoint")
    _rule_options(parser)


def _generic(parser: Parser) -> None:
    parser.add_argument("--generic", action="store_true", help="use the generic op form throughout")


def _exporting(parser: Parser) -> None:
    parser.add_argument("--step", metavar="N|all", type=_step, help="default: the final function")
    parser.add_argument(
        "--check",
        action="store_true",
        help="show each verdict and witness; without --step, draw the first finding",
    )
    parser.add_argument("--view", choices=("before", "both", "after"), default="both")
    parser.add_argument("--heat", metavar="MODEL", help="shade each op by a cost model")
    parser.add_argument("--zoom", type=_count, choices=range(4), default=1, help="detail, 0 to 3")


def _auditing(parser: Parser) -> None:
    add = parser.add_argument
    add("rule_set", metavar="RULES", help="a .td or .py file, a pack, or 'gradients'")
    add("--rule", metavar="NAME", action="append", help="only the rules whose names hold NAME")
    add("-o", dest="output", metavar="DIR", help="where findings go (default: a temporary folder)")
    add("--seed", metavar="N", type=_count, default=0, help="the seed of programs and inputs")
    add("--effort", metavar="X", type=_share, default=1, help="draw X times as many programs")
    add("--jobs", metavar="N", type=_count, help="the number of processes (default: every core)")
    add("--strict", action="store_true", help="exit 1 for 'edge' and for all that is not judged")


@dataclass(frozen=True)
class Command:
    summary: str
    flags: tuple[Flags, ...]


_RUNS = (_part, _rules, _gradients(switch=True), _numbers)
_APP = Command(
    "Step through graph rewrites of MLIR, in the terminal.",
    (
        _input,
        _own("after", metavar="AFTER", nargs="?", help="a second file: open on their diff"),
        *_RUNS,
        _screen,
    ),
)
COMMANDS = {
    "demo": Command(
        "open the app on a bundled example",
        (_own("name", metavar="NAME", nargs="?", help="'list' lists them"), _screen),
    ),
    "record": Command(
        "run a command, and step through what its compiler did",
        (_recording, _part, _numbers, _witness, _json, _screen),
    ),
    "info": Command("count the ops of each part", (_input, _part, _json)),
    "print": Command(
        "read and print back", (_input, _part, _generic, _output("the file to write"))
    ),
    "run": Command("run every step", (_input, *_RUNS, _running, _json)),
    "grad": Command(
        "add a function's gradient",
        (_input, _part, _rules, _gradients(switch=False), _numbers, _running, _json),
    ),
    "eval": Command(
        "run a function on NumPy",
        (_input, _part, _numbers, _output("an .npz of the results"), _json),
    ),
    "check": Command(
        "compare two modules numerically",
        (_pair, _part, _foreign_gradient, _numbers, _witness, _json),
    ),
    "compare": Command(
        "rank the layers of a quantized model by their damage",
        (_pair, _part, _inputs, _output("a .csv of the layers"), _json),
    ),
    "cost": Command("list the cost of each op", (_input, _part, _json)),
    "diff": Command("compare two files by structure", (_pair, _part, _json)),
    "why": Command(
        "tell why rules do not fire",
        (
            _input,
            _part,
            _rules,
            _own("--rule", metavar="NAME", help="only this rule"),
            _own("--op", metavar="VALUE", help="only the op that gives this value, as %%5"),
            _json,
        ),
    ),
    "rules": Command(
        "list packs and their rules",
        (_own("sets", metavar="R", nargs="*", help="default: all packs"), _rule_options, _json),
    ),
    "audit": Command(
        "test rules on programs drawn to match them", (_auditing, _rule_options, _json)
    ),
    "reduce": Command(
        "shrink an input that shows a finding",
        (_input, *_RUNS, _output("the .mlir to write", True), _json),
    ),
    "export": Command(
        "draw a step or a function as .svg, .png, .dot, .graphml or .html",
        (_input, *_RUNS, _exporting, _output("the file, or for --step all a folder", True)),
    ),
}


class _Version(argparse.Action):
    def __call__(self, parser: Parser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"irstep {version('irstep')}")
        parser.exit()


def parse_arguments(argv: Sequence[str]) -> argparse.Namespace:
    """With no command's name first, the arguments are the app's."""
    name = argv[0] if argv and argv[0] in COMMANDS else None
    command = COMMANDS[name] if name else _APP
    listed = "\n".join(f"  {word:8}{each.summary}" for word, each in COMMANDS.items())
    parser = Parser(
        prog=f"irstep {name}" if name else "irstep",
        usage=None
        if name
        else "irstep [INPUT [AFTER]] [--rules R]... [--grad]\n       irstep COMMAND ...",
        description=command.summary[0].upper() + command.summary[1:]
        if name
        else f"{command.summary}\nTry `irstep demo`.\n\ncommands (each has --help):\n{listed}",
        epilog="exit status: 0 done, 1 a finding, 2 bad input or usage, 3 something was not judged",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    for flags in command.flags:
        flags(parser)
    if name is None:
        parser.add_argument("--version", action=_Version, nargs=0, help="print the version")
    if name is None and sys.stdout and sys.stdout.isatty():
        start = Parser(prog="irstep", add_help=False, allow_abbrev=False)
        _screen(start)
        arguments, others = start.parse_known_args(argv)
        if not others:
            arguments.command = "start"
            return arguments
    if not argv:
        parser.print_help(sys.stderr)
        parser.exit(2)
    end = argv.index("--") if name == "record" and "--" in argv else len(argv)
    arguments = parser.parse_intermixed_args(argv[1:end] if name else argv)
    if name == "record":
        arguments.words = list(argv[end + 1 :])
    if name is None and arguments.input.isalpha() and not Path(arguments.input).exists():
        parser.error(f"'{arguments.input}' is neither a file nor one of {', '.join(COMMANDS)}")
    if vars(arguments).get("json") and vars(arguments).get("output") == "-":
        parser.error("--json and '-o -' would both write to stdout; give -o a file")
    arguments.command = name or "app"
    return arguments

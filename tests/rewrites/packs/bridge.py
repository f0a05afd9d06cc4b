"""Runs the packs of `to-hlo` on small programs, and beside the real passes on the corpus."""

import re
from dataclasses import dataclass

from irstep.ir import Module, parse
from irstep.ir.syntax.printer import Printer
from irstep.rewrites import load_rules
from irstep.rewrites.check.checker import Checker
from irstep.rewrites.history.step import Reason
from irstep.rewrites.planning.plan import Plan
from irstep.rewrites.rules.matcher import match
from tests.oracles.batch import run_batch
from tests.support import SHARED, oracle_python


def one_op(name, operands, results, attributes=""):
    """`@main` around one tf op. An operand is a type such as `2x3xf32`, which becomes an
    argument, or `value:type`, which becomes a constant. Spaces separate them."""
    arguments, lines, names, types = [], [], [], []
    for index, operand in enumerate(operands.split()):
        value, _, short = operand.rpartition(":")
        type_ = f"tensor<{short}>"
        if value:
            constant = f"{{value = dense<{value}> : {type_}}} : () -> {type_}"
            lines.append(f'%v{index} = "tf.Const"() {constant}')
        else:
            arguments.append(f"%v{index}: {type_}")
        names.append(f"%v{index}")
        types.append(type_)
    given = ", ".join(f"tensor<{short}>" for short in results.split())
    values = ", ".join(f"%r{index}" for index in range(len(results.split())))
    op = f'"tf.{name}"({", ".join(names)}) {{{attributes}}} : ({", ".join(types)}) -> ({given})'
    lines += [f"{values} = {op}", f"return {values} : {given}"] if given else [op, "return"]
    return f"func.func @main({', '.join(arguments)}) -> ({given}) {{\n" + "\n".join(lines) + "\n}"


def rewritten(text, *rules, check=False):
    """The final module, and each step's rule with its outcome, or with None unless `check`."""
    timeline = Plan(rules=rules).timeline(parse(text))
    checker, steps = Checker(timeline), []
    while timeline.forward():
        assert timeline.current.fault is None, timeline.current.fault.message
        steps.append((timeline.current.cause.rule, checker.check() if check else None))
    assert timeline.stop.reason is Reason.FIXPOINT
    return timeline.module, steps


def findings(steps):
    """The steps that are neither `same` nor `edge`."""
    passing = ("same", "edge")
    return [(r, o.verdict.value, o.reason) for r, o in steps if o.verdict.value not in passing]


def op_names(module, dialect=None):
    ops = (op for op in module.walk() if op.dialect not in ("builtin", "func"))
    return [op.name for op in ops if dialect in (None, op.dialect)]


def refusal(text, pack):
    """Why the pack leaves the last op before the return as it is."""
    module, _ = rewritten(text, pack)
    op, trace = module.function().body.last.previous, []
    for rule in load_rules(pack):
        if op.name in rule.pattern.names:
            assert match(rule, op, trace) is None
    return "; ".join(finding.text for finding in trace if not finding.holds)


@dataclass(frozen=True)
class Pair:
    """A function of the corpus, and what the pack and the real pass make of it."""

    name: str
    text: str
    ours: Module
    real: Module


def corpus_functions(path):
    """Each function of a test file by name, as a module of its own with what it calls."""
    for part in (SHARED / "corpus" / "tensorflow" / path).read_text().split("// -----"):
        if "expected-error" in part:
            continue
        module = parse(part)
        texts = {
            op.symbol: "\n".join(line.text for line in Printer(generic=False).lines(op))
            for op in module.walk()
            if op.name == "func.func"
        }
        for function in module.functions:
            used = dict.fromkeys(re.findall(r"@([\w.$]+)", texts[function.symbol]))
            bodies = [texts[name] for name in used if name in texts]
            yield function.symbol, "\n".join([*module.header, *bodies])


def beside_real_pass(path, pack, pipeline, wanted):
    """The functions of `path` whose set of tf ops is `wanted`, and that the real pass accepts."""
    chosen = [
        (name, text)
        for name, text in corpus_functions(path)
        if wanted(set(op_names(parse(text), "tf")))
    ]
    answers = run_batch(oracle_python(), "bridge_tensorflow", [(t, pipeline) for _, t in chosen])
    return [
        Pair(name, text, rewritten(text, pack)[0], parse(answer[0]))
        for (name, text), answer in zip(chosen, answers, strict=True)
        if isinstance(answer, list)
    ]


def roots(pack):
    return {name for rule in load_rules(pack) for name in rule.pattern.names}

"""`irstep audit`: tests each rule on programs that are drawn to match it."""

from __future__ import annotations

import gc
import re
import sys
import tempfile
from argparse import Namespace
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rich.console import Console
from rich.progress import track

from irstep.ir.errors import IrstepError, counted, suggestion
from irstep.ir.eval.inputs import save_npz
from irstep.ir.files import write_atomically
from irstep.rewrites.audit.budget import Budget
from irstep.rewrites.audit.reproducer import timeline_of
from irstep.rewrites.audit.search import UNTESTED, Audit
from irstep.rewrites.audit.subjects import Subject, load_subjects
from irstep.rewrites.audit.workers import audit_all
from irstep.rewrites.check.verdict import Outcome, Verdict
from irstep.rewrites.run.request import Request
from irstep.tui.cli.findings import exit_status, say_outcome, witness_json
from irstep.tui.cli.flags import request_of
from irstep.tui.cli.output import note, say, say_json
from irstep.tui.draw.export.files import export
from irstep.tui.draw.export.pictures import step_picture

_MARK = "// irstep audit: "
_NOTES_EVERY = 25


def main(arguments: Namespace) -> int:
    # An audit drops nearly all that it makes. Early passes keep its memory in the CPU's cache.
    gc.set_threshold(2000, 10, 100)
    options, spec = request_of(arguments).plan.options, arguments.rule_set
    subjects = _chosen(load_subjects(spec, options), arguments.rule)
    folder = _Folder(arguments.output, arguments.seed)
    budget = Budget().times(arguments.effort)
    audits = audit_all(spec, options, subjects, arguments.seed, budget, arguments.jobs)
    console = Console(stderr=True)
    is_live = console.is_terminal and sys.stderr.isatty()
    shown = track(
        audits, "auditing", len(subjects), console=console, transient=True, disable=not is_live
    )
    done: list[tuple[Audit, dict[str, str]]] = []
    for each, subject in zip(shown, subjects.values(), strict=True):
        done.append((each, folder.save(subject, each)))
        if not is_live and not len(done) % _NOTES_EVERY:
            note(f"audited {len(done):,} of {counted(len(subjects), 'rule')}")
    if arguments.json:
        say_json({"rules": [_json(*pair) for pair in done], "seed": arguments.seed})
    else:
        _say(done)
    if any(each.raised for each, _ in done):
        return 2
    outcomes = [Outcome(each.verdict or Verdict.UNKNOWN, each.reason) for each, _ in done]
    is_judged = all(outcome.verdict is not Verdict.UNKNOWN for outcome in outcomes)
    return exit_status(outcomes, is_judged, arguments.strict)


def _chosen(subjects: Sequence[Subject], parts: Sequence[str] | None) -> dict[int, Subject]:
    names = [subject.name for subject in subjects]
    for part in parts or ():
        if not any(part.lower() in name.lower() for name in names):
            raise IrstepError(f"--rule {part}: no rule's name holds that{suggestion(part, names)}")
    wanted = [part.lower() for part in parts or [""]]
    return {
        number: subject
        for number, subject in enumerate(subjects)
        if any(part in subject.name.lower() for part in wanted)
    }


class _Folder:
    """Where findings go: `-o`, or a new temporary folder, which is made for the first one."""

    def __init__(self, name: str | None, seed: int) -> None:
        self._path, self._seed = Path(name) if name else None, seed
        self._taken: set[str] = set()
        if self._path is not None:
            if self._path.exists() and not self._path.is_dir():
                raise IrstepError(f"-o {name}: it is a file, and a folder is needed")
            self._path.mkdir(parents=True, exist_ok=True)

    def _free_stem(self, name: str) -> Path:
        """Only what an earlier audit wrote is replaced."""
        self._path = self._path or Path(tempfile.mkdtemp(prefix="irstep-audit-"))
        plain, number = re.sub(r"[^\w-]", "_", name, flags=re.ASCII)[:120], 1
        while True:
            stem = self._path / (plain if number == 1 else f"{plain}-{number}")
            program, *others = (stem.with_suffix(end) for end in (".mlir", ".npz", ".svg"))
            is_ours = program.is_file() and program.read_bytes().startswith(_MARK.encode())
            is_free = is_ours or not any(path.exists() for path in (program, *others))
            if is_free and stem.name.lower() not in self._taken:
                self._taken.add(stem.name.lower())
                return stem
            number += 1

    def save(self, subject: Subject, audit: Audit) -> dict[str, str]:
        """The files that show a finding, and the command that repeats it."""
        if (shown := audit.reproducer) is None:
            return {}
        stem = self._free_stem(audit.name)
        path = stem.with_suffix(".mlir")
        request = Request(str(path), plan=shown.plan, seed=self._seed)
        saved = {"reproducer": str(path), "command": request.command_line("run") + " --check"}
        lines = (
            f"{_MARK}{audit.name} {audit.word}: {audit.reason}",
            f"// Reproduce: {saved['command']}",
        )
        write_atomically(path, "".join(f"{' '.join(x.splitlines())}\n" for x in lines) + shown.text)
        if (witness := shown.outcome.witness) is None:
            stem.with_suffix(".npz").unlink(missing_ok=True)
        else:
            save_npz(stem.with_suffix(".npz"), witness.arrays())
            saved["witness_file"] = str(stem.with_suffix(".npz"))
        timeline = timeline_of(subject, shown.text, shown.plan, path.name)
        if timeline.seek(shown.number):
            export(step_picture(timeline, outcome=shown.outcome), stem.with_suffix(".svg"))
            saved["picture"] = str(stem.with_suffix(".svg"))
        return saved


def _json(audit: Audit, saved: dict[str, str]) -> dict[str, object]:
    return {
        "name": audit.name,
        "source": audit.origin,
        "fired": audit.fired,
        "judged": audit.judged,
        "verdict": audit.word,
        "reason": audit.reason,
        "hidden_by": list(audit.reproducer.plan.disabled) if audit.reproducer else [],
        "witness": audit.reproducer and witness_json(audit.reproducer.outcome),
        **dict.fromkeys(("reproducer", "witness_file", "picture", "command")),
        **saved,
    }


def _say(done: Sequence[tuple[Audit, dict[str, str]]]) -> None:
    width = min(48, max(len(each.name) for each, _ in done))
    for each, _ in done:
        fired = counted(each.fired, "program") if each.fired else ""
        if each.reproducer is None and 0 < each.judged < each.fired:
            fired += f", {each.judged} judged"
        why = "" if each.verdict is Verdict.SAME or each.reproducer else each.reason
        say(f"{each.name:<{width}}  {each.word:<8}  {': '.join(filter(None, (fired, why)))}")
    for each, saved in done:
        if each.reproducer is not None:
            say()
            outcome = each.reproducer.outcome
            reason = outcome.reason.removeprefix(f"{each.origin}: error: ")
            say_outcome(replace(outcome, reason=reason), f"{each.name} ({each.origin}): ")
            if hiding := each.reproducer.plan.disabled:
                say(f"  in a run of all rules, this match is taken away by {', '.join(hiding)}")
            say(f"  {saved['command']}")
    counts = Counter(each.word for each, _ in done)
    words = [*(verdict.value for verdict in Verdict), UNTESTED]
    say()
    tally = ", ".join(f"{counts[word]:,} {word}" for word in words if counts[word])
    say(f"{counted(len(done), 'rule')}: {tally}")

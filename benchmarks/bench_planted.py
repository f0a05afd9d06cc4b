"""Plants single faults in whole real models and dumps, and counts those that the checker catches.

`python -m benchmarks.bench_planted --help` tells how to run a part of it.
"""

import argparse
import contextlib
import io
import json
import shutil
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from benchmarks.measure import report
from benchmarks.planted.faults import HARMLESS, KINDS
from benchmarks.planted.referee import Effect, effects
from benchmarks.planted.subjects import CACHE, Subject, subjects
from benchmarks.planted.trials import HALVES, MARK, UNTOUCHED, Trial, trials_of
from irstep.tui.cli import main as irstep

_FINDINGS = ("differs", "invalid")
_SOUND = (HARMLESS, UNTOUCHED)
_COLUMNS = ("planted", "change", "caught", "false alarms", "no effect", "(flagged)", "not run")


@dataclass(frozen=True)
class Score:
    """`flagged` tells of any finding, and `located` of a first finding at the planted pass."""

    kind: str
    effect: Effect
    flagged: bool
    located: bool

    @property
    def is_miss(self) -> bool:
        return self.effect is Effect.CHANGES and not self.located

    @property
    def is_false_alarm(self) -> bool:
        return self.kind in _SOUND and self.flagged


def judged(arguments: Sequence[str]) -> tuple[bool, bool, str]:
    """Whether irstep has a finding, whether that is in the right place, and what it says."""
    out, errors = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(errors):
        status = irstep([*arguments, "--json"])
    if status == 2:
        return False, False, f"exit 2: {errors.getvalue().strip()}"
    answer = json.loads(out.getvalue())
    if "steps" not in answer:
        found = answer["verdict"] in _FINDINGS
        return found, found, f"exit {status}, {answer['verdict']}: {answer['reason']}"
    for step in answer["steps"]:
        if step.get("verdict") in _FINDINGS:
            said = f"exit {status}, {step['verdict']} in {step['stage']}: {step['reason']}"
            return True, step["stage"].endswith(MARK), said
    return status == 1, False, f"exit {status}, with no finding at a step"


def refereed(subject: Subject, half: str) -> list[tuple[Trial, Effect]]:
    trials = [trial for its_half, trial in trials_of(subject) if its_half == half]
    changed = [trial for trial in trials if trial.kind != UNTOUCHED]
    found = dict(zip(changed, effects(subject, [t.texts() for t in changed]), strict=True))
    for trial, effect in found.items():
        if trial.kind == HARMLESS and effect is Effect.CHANGES:
            raise SystemExit(f"{subject.name}: {trial.what} is not harmless, says the referee")
    return [(trial, found.get(trial, Effect.NONE_SEEN)) for trial in trials]


def scores_of(subject: Subject, half: str) -> Iterator[Score]:
    """Prints each miss and false alarm, and keeps its files."""
    for number, (trial, effect) in enumerate(refereed(subject, half)):
        if effect is Effect.UNDECIDED:
            yield Score(trial.kind, effect, False, False)
            continue
        folder = CACHE / half / f"{subject.name}-{number}"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        arguments = trial.write(folder)
        flagged, located, said = judged(arguments)
        score = Score(trial.kind, effect, flagged, located)
        if score.is_miss or score.is_false_alarm:
            lead = "missed" if score.is_miss else "false alarm"
            print(f"{lead}: {subject.name}, {trial.kind}: {trial.what}\n  {said}")
            print(f"  irstep {' '.join(arguments)}", flush=True)
        else:
            shutil.rmtree(folder)
        yield score


def counts(scores: Sequence[Score]) -> list[int]:
    """The figures under _COLUMNS."""
    changing = [score for score in scores if score.effect is Effect.CHANGES]
    unseen = [s for s in scores if s.effect is Effect.NONE_SEEN and s.kind not in _SOUND]
    return [
        len(scores),
        len(changing),
        sum(score.located for score in changing),
        sum(score.is_false_alarm for score in scores),
        len(unseen),
        sum(score.flagged for score in unseen),
        sum(score.effect is Effect.UNDECIDED for score in scores),
    ]


def run_half(half: str, chosen: Sequence[Subject]) -> None:
    start = time.process_time()
    scores = [score for subject in chosen for score in scores_of(subject, half)]
    print(f"\n{half:12}{''.join(f'{column:>14}' for column in _COLUMNS)}")
    for kind in (*KINDS, UNTOUCHED, "all"):
        row = counts([score for score in scores if kind in (score.kind, "all")])
        print(f"{kind:12}{''.join(f'{count:14}' for count in row)}")
    _, changing, caught, alarms, *_ = counts(scores)
    took = f"{time.process_time() - start:.0f} s of CPU"
    share = 100 * caught / max(1, changing)
    report(f"% caught of the {half} half", share, "100", caught == changing, took)
    report(f"false alarms in the {half} half", alarms, "0", not alarms)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--half", choices=HALVES, help="run only this half")
    parser.add_argument("--only", nargs="+", metavar="SUBJECT", help="such as gpt or cnn-dump")
    parser.add_argument("--referee", action="store_true", help="only fill the referee's cache")
    options = parser.parse_args()
    known = {subject.name: subject for subject in subjects()}
    if stray := set(options.only or ()) - set(known):
        parser.error(f"there is no subject {min(stray)}; choose from {', '.join(known)}")
    chosen = [known[name] for name in options.only or known]
    for half in [options.half] if options.half else HALVES:
        if not options.referee:
            run_half(half, chosen)
            continue
        for subject in chosen:
            found = [effect for _, effect in refereed(subject, half)]
            tally = ", ".join(f"{found.count(effect)} {effect.value}" for effect in Effect)
            print(f"{half} {subject.name}: {tally}", flush=True)


if __name__ == "__main__":
    main()

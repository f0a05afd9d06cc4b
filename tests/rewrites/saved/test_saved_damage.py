"""A file that is no sound saved run gets a message, whatever is wrong with it."""

import copy
import gzip
import json
import random
from pathlib import Path

import pytest

from irstep.ir import IrstepError
from irstep.rewrites.saved import container
from irstep.rewrites.saved.run import SavedRun, save_run
from irstep.tui.cli import main
from tests.rewrites.programs import RULES, history, program, timeline_of

GOOD = Path(__file__).with_name("version-1.irstep").read_bytes()
RECORD = json.loads(gzip.decompress(GOOD))


def packed(record):
    return gzip.compress(json.dumps(record).encode())


def changed(*keys, to):
    record = holder = copy.deepcopy(RECORD)
    for key in keys[:-1]:
        holder = holder[key]
    holder[keys[-1]] = to
    return packed(record)


def nested(depth):
    return "f32" if not depth else ["complex", nested(depth - 1)]


@pytest.fixture
def refusal(tmp_path, capsys):
    def run(data):
        (tmp_path / "s.irstep").write_bytes(data)
        assert main(["run", str(tmp_path / "s.irstep")]) == 2
        return capsys.readouterr().err

    return run


FILES = {
    "is empty": b"",
    "is not a saved run": program("n = Neg a").encode(),
    "cut short": GOOD[:-20],
    "damaged saved run": GOOD[:200] + bytes(20) + GOOD[220:],
    "damaged saved run: Unterminated": gzip.compress(b'{"format":"irstep-run","vers'),
    "while decoding a JSON array": b'{"format":"irstep-run","a":' + b"[" * 200_000,
    "newer irstep, in version 4": changed("version", to=4),
    "it has no version": changed("version", to="1"),
    "one of 0 ops": changed("ops", to=[]),
    "one of 3 branches": changed("place", to=[-1, 0]),
    "a number from 0 to": changed("place", to=[0, 999]),
    "in two places": changed("regions", to=RECORD["regions"] * 2),
    "nesting is over the limit": changed("types", 0, to=nested(300)),
    "is no breakpoint": changed("setting", "breakpoints", to=["a:b"]),
    "stages do not fit": changed("branches", 0, "starts", to=[]),
    "cannot be moved or erased": changed(
        "branches", 0, "steps", 0, "edits", to=[["op", RECORD["module"]["op"], None]]
    ),
}


@pytest.mark.parametrize("message", FILES)
def test_the_message_says_what_is_wrong(refusal, message):
    assert message in refusal(FILES[message])


@pytest.mark.parametrize(("limit", "filler"), [("MAX_BYTES", b" "), ("MAX_ITEMS", b"[],")])
def test_a_small_file_cannot_unpack_without_limit(refusal, monkeypatch, limit, filler):
    monkeypatch.setattr(container, limit, 100_000)
    assert "is over the limit" in refusal(gzip.compress(filler * 200_000))


def test_a_save_that_fails_leaves_the_old_file(tmp_path, monkeypatch):
    path, timeline = tmp_path / "s.irstep", timeline_of(program("s = Sub a b"), RULES)
    path.write_bytes(GOOD)
    monkeypatch.setattr(container, "MAX_ITEMS", 10)
    with pytest.raises(IrstepError, match="cannot save"):
        save_run(path, timeline)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (GOOD, [path])


@pytest.mark.parametrize("name", ["{0}", "batch-norm,{0}", "batch-norm={0}", "to-tflite, {0}"])
def test_a_stages_name_cannot_load_a_file(tmp_path, name):
    (tmp_path / "rules.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    stage = {"name": name.format(tmp_path / "rules.py"), "rules": ["decompose_batch_norm"]}
    (tmp_path / "s.irstep").write_bytes(changed("stages", 0, to=stage))
    assert SavedRun(str(tmp_path / "s.irstep")).restore()[0].stages[0].rules == []
    assert not (tmp_path / "ran").exists()


def slots(data):
    keys = data if isinstance(data, dict) else range(len(data)) if isinstance(data, list) else ()
    for key in keys:
        yield data, key
        yield from slots(data[key])


def mutated(seed):
    chance, record = random.Random(seed), copy.deepcopy(RECORD)
    holder, key = chance.choice(list(slots(record)))
    if isinstance(holder[key], int) and chance.random() < 0.8:
        holder[key] = chance.randrange(len(RECORD["ops"]))
    elif chance.random() < 0.3:
        del holder[key]
    else:
        holder[key] = chance.choice([None, -1, 1 << 70, 0.5, "", "\x1b\ud800", [], {}, [[]], True])
    return packed(record)


def test_a_changed_field_is_refused_or_gives_a_run_that_can_be_walked(tmp_path):
    path, refused = tmp_path / "s.irstep", 0
    for seed in range(100):
        path.write_bytes(mutated(seed))
        try:
            timeline = SavedRun(str(path)).restore()[0]
        except IrstepError:
            refused += 1
        else:
            history(timeline)
    assert 50 < refused < 100

"""A user's rule file: how it is loaded, and what is said when it is wrong."""

import json

import pytest

from irstep.ir import IrstepError
from irstep.rewrites import load_rules
from irstep.tui.cli import main
from tests.rewrites.programs import program

HEAD = 'from irstep.rewrites import rule, tf, variables\nx, y = variables("x y")\n'
RULE = "@rule(tf.Neg(x))\ndef drop(m):\n    return m[x]\n"


@pytest.fixture
def mine(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "mine.py").write_text(text, encoding)
        return str(tmp_path / "mine.py")

    return write


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_gives_its_rules_with_their_lines(mine, encoding):
    (found,) = load_rules(mine(HEAD + RULE, encoding))
    assert (found.name, found.origin.line, found.benefit) == ("drop", 3, 1)


def test_rules_of_one_name_are_told_apart(mine):
    assert [rule.name for rule in load_rules(mine(HEAD + RULE * 2))] == ["drop", "drop_2"]


def test_a_file_is_read_afresh_and_joins_a_pack(mine):
    load_rules(mine(HEAD + RULE))
    names = [
        rule.name for rule in load_rules(f"l2-normalize,{mine(HEAD + RULE.replace('drop', 'new'))}")
    ]
    assert (names[0], names[-1]) == ("fuse_l2_rsqrt", "new")


def test_what_a_file_prints_stays_out_of_the_results(mine, capsys):
    load_rules(mine(HEAD + "print('hello')\n" + RULE))
    assert tuple(capsys.readouterr()) == ("", "hello\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEAD + "def broken(:\n", "mine.py:3:12: error: invalid syntax"),
        (HEAD + "\nnowhere\n", "mine.py:4:1: error: NameError"),
        ("import no_such_module\n", "mine.py:1:1: error: ModuleNotFoundError"),
        ("raise SystemExit\n", "mine.py:1:1: error: SystemExit"),
        (
            HEAD + "@rule(x)\ndef f(m): pass\n",
            "mine.py:3:2: error: TypeError: a rule needs a pattern",
        ),
        ("x = 1\0\n", "null bytes"),
        (HEAD, "declares no rule"),
    ],
)
def test_an_error_in_the_file_has_its_place(mine, text, message):
    with pytest.raises(IrstepError) as caught:
        load_rules(mine(text))
    assert message in caught.value.report()


def test_a_name_that_is_nothing_gets_a_suggestion(tmp_path):
    with pytest.raises(IrstepError, match=r"did you mean batch-norm\?"):
        load_rules("batchnorm")
    with pytest.raises(IrstepError, match="cannot read"):
        load_rules(str(tmp_path / "absent.py"))


def test_a_rule_that_raises_is_reported_and_loses_nothing_else(mine, tmp_path, capsys):
    rules = mine(HEAD + RULE + "@rule(tf.Abs(x))\ndef bad(m):\n    return m[x].nothing\n")
    (tmp_path / "in.mlir").write_text(program("p = Abs a", "n = Neg p"))
    assert main(["run", str(tmp_path / "in.mlir"), "--rules", rules, "--json"]) == 2
    out, err = capsys.readouterr()
    assert [step.get("rolled_back") for step in json.loads(out)["steps"]] == [True, None]
    assert "mine.py:8:12: error: AttributeError" in err

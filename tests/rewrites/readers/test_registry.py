"""Which reader takes an input, and what it is shown."""

import gzip
import io
import mmap
from pathlib import Path

import pytest

from irstep.ir.errors import BinaryError
from irstep.rewrites.readers import registry
from irstep.rewrites.readers.registry import Input, Takes, read, reader

TEXT = "func.func @f() {\n  return\n}\n"
LOG = f"// -----// IR Dump Before A (a) //----- //\n{TEXT}" * 2
TEMPLATE = 'for n in ["a", "b"] {\n  func.func private @${n}()\n}\n'
SAVED = (Path(__file__).parent.parent / "saved/version-1.irstep").read_bytes()


@pytest.fixture
def own_readers(monkeypatch):
    read(Input(str(Path(__file__).parent.parent / "saved/version-1.irstep")))
    monkeypatch.setattr(registry, "_READERS", list(registry._READERS))


@pytest.mark.parametrize("piped", [False, True])
def test_content_chooses_the_reader(tmp_path, monkeypatch, piped):
    def only(data):
        (tmp_path / "input").write_bytes(data)
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))
        (part,) = read(Input("-" if piped else str(tmp_path / "input")))
        return part

    assert only(TEXT.encode()).text() == TEXT
    assert only(gzip.compress(LOG.encode())).recorded is not None
    assert "@b()" in only(TEMPLATE.encode()).text()
    assert only(SAVED).saved is not None
    assert only(gzip.decompress(SAVED)).saved is not None


def test_a_binary_reader_gets_mapped_bytes_and_the_interpreter(tmp_path, own_readers):
    @reader(magic=rb"..TEST")
    def binary(given):
        assert isinstance(given.data.obj, mmap.mmap)
        raise BinaryError(f"{given.python} refuses {given.data[6]}", "m.bin", 6)

    (tmp_path / "m.bin").write_bytes(b"\n\0TEST\7")
    with pytest.raises(BinaryError, match=r"m\.bin, at byte 6: mine refuses 7"):
        read(Input(str(tmp_path / "m.bin"), "mine"))
    (tmp_path / "m.bin").write_text(TEXT)
    assert len(read(Input(str(tmp_path / "m.bin")))) == 1


def test_a_folder_of_a_known_kind_comes_before_dumps(tmp_path, own_readers):
    reader(Takes.FOLDER)(lambda given: [] if Path(given.path, "mark").exists() else None)
    (tmp_path / "a.mlir").write_text(TEXT)
    assert [part.label for part in read(Input(str(tmp_path)))] == ["a.mlir"]
    (tmp_path / "mark").touch()
    assert read(Input(str(tmp_path))) == []

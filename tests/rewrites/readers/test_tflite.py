"""`.tflite` files: what they become, and what a damaged one is told."""

import gzip
import mmap
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tflite

from irstep.ir import to_text
from irstep.ir.errors import BinaryError
from irstep.rewrites.readers.lite.model import read_model
from irstep.rewrites.readers.lite.options import listing_of
from irstep.rewrites.readers.lite.tables import cases_of
from irstep.rewrites.run.document import open_document
from tests.oracles.batch import run_batch
from tests.rewrites.readers import flatbuffer, fuzz
from tests.rewrites.readers.flatbuffer import Model, dense_layers, ints, table
from tests.rewrites.readers.importer import differences
from tests.rewrites.tablegen.real import litert_tree
from tests.support import ROOT, SHARED, needs_shared, oracle_python
from tests.tui.cli.running import cli

W = np.float32([[1, -2], [3, 4], [-5, 0]])


@pytest.fixture(autouse=True)
def in_tmp(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def module_of(data):
    return read_model(memoryview(data), "m.tflite")


def results(data, *arguments):
    Path("m.tflite").write_bytes(data)
    np.savez("in.npz", **{f"arg{i}": np.float32(a) for i, a in enumerate(arguments)})
    done = cli("eval", "m.tflite", "-o", "out.npz", *(["--inputs", "in.npz"] if arguments else []))
    assert done.status == 0, done.err
    return [values.tolist() for values in np.load("out.npz").values()]


def one_op(name, options=None, **fields):
    model = Model()
    x = model.tensor("x", [2])
    return model.close("", [x], [model.op(name, [x], [model.tensor("y", [2])], options, **fields)])


def test_a_layer_has_its_options_its_name_and_its_numbers():
    data = dense_layers([W]).bytes()
    assert (
        '"tfl.fully_connected"(%arg0, %0, %1) <{asymmetric_quantize_inputs = false, '
        'fused_activation_function = "RELU", keep_num_dims = false, weights_format = "DEFAULT"}> : '
        '(tensor<1x2xf32>, tensor<3x2xf32>, none) -> tensor<1x3xf32> loc("layer0/out")'
    ) in to_text(module_of(data))
    assert results(data, [[1, 2]]) == results(gzip.compress(data), [[1, 2]]) == [[[0, 11, 0]]]


def test_weights_are_a_view_of_the_mapped_file():
    Path("model").write_bytes(dense_layers([W]).bytes())
    values = open_document("model").parts[0].load().function().body.first.attr("value").array()
    assert values.tolist() == W.tolist() and not values.flags.writeable
    while not isinstance(values, mmap.mmap):
        values = values.obj if isinstance(values, memoryview) else values.base


def test_weights_may_follow_the_flatbuffer():
    model = Model()
    model.close("", [], [model.tensor("w", [3, 2], data=table("Buffer", Offset=1001, Size=24))])
    data = model.bytes().ljust(1001, b"\0") + W.tobytes()
    assert results(data) == [W.tolist()]
    with pytest.raises(BinaryError, match=r"cut off.* the 24 bytes from byte 1001"):
        module_of(data[:-1])


def test_small_and_quantized_elements():
    module = module_of(flatbuffer.quantized().bytes())
    *reals, words = module.function().body.last.operands
    assert words.op.attr("value").array().tolist() == ["a", "bc"]
    assert str(reals[0].op.operands[0].type.element).startswith("!quant.uniform<i4:f32:0, {1.0")
    model = flatbuffer.quantized()
    model.graphs[0].fields["Outputs"] = model.graphs[0].fields["Outputs"][:3]
    assert results(model.bytes()) == [[[-1], [-16], [28]], [-63.5, 63.5], [1.5, -2]]


def test_subgraphs_become_functions_and_regions():
    assert results(flatbuffer.doubling_loop().bytes(), 3) == [192]
    data = flatbuffer.stablehlo().bytes()
    assert results(data, [[1, 2, 3], [4, 5, 6]]) == [[-6, -15]]
    assert [function.symbol for function in module_of(data).functions] == ["main", "negate"]
    assert "{axes = [1, 2], eps = 5.000000e-01 : f32}" in to_text(module_of(data))


def test_a_signature_names_arguments_by_their_tensors():
    model = Model()
    b, a = model.tensor("", [2]), model.tensor("", [2])
    model.close("", [b, a], [a])
    ends = [table("TensorMap", Name=name, TensorIndex=i) for name, i in (("a", a), ("b", b))]
    signature = table("SignatureDef", SignatureKey="serve", Inputs=ends, Outputs=ends[:1])
    text = to_text(module_of(model.bytes(SignatureDefs=[signature])))
    assert '%arg0: tensor<2xf32> {tf_saved_model.index_path = ["b"]}' in text
    assert 'tf_saved_model.exported_names = ["serve"]' in text


def test_values_that_the_file_lacks_are_not_made_up():
    model = Model()
    model.close("", [], [model.tensor("w", [2]), model.tensor("state", [2], IsVariable=True)])
    missing, state = (
        v.op.attr("value") for v in module_of(model.bytes()).function().body.last.operands
    )
    assert missing.elided and state.array().tolist() == [0, 0]


def test_a_custom_op_keeps_its_bytes():
    model = one_op("CUSTOM", custom="Mine", CustomOptions=ints(1, 171, dtype="B"))
    expected = '<{custom_code = "Mine", custom_option = #tfl<const_bytes : "0x01AB">}>'
    assert expected in to_text(module_of(model.bytes()))


def test_every_builtin_op_and_table_of_options_is_read():
    for number, name in cases_of("BuiltinOperator").items():
        op = module_of(one_op(number).bytes()).function().body.last.operands[0].op
        assert name == "IF" or op.name.replace(".", "_").upper().endswith(name)
    kinds = [*cases_of("BuiltinOptions").values(), *cases_of("BuiltinOptions2").values()]
    for kind in set(kinds) - {"NONE"}:
        if not any("Subgraph" in field for field in vars(getattr(tflite, kind))):
            module_of(one_op("DELEGATE", table(kind)).bytes())
    assert listing_of("tfl.delegate") is None


def test_a_case_runs_the_branch_that_is_chosen():
    assert [results(flatbuffer.case(i).bytes(), [1, 3]) for i in (0, 1)] == [[[-1, -3]], [[2, 6]]]


def looping():
    return one_op("WHILE", table("WhileOptions")).bytes()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "byte 0: the mark TFL3"),
        (dense_layers([W]).bytes()[:-40], "cut off or damaged"),
        (one_op(250).bytes(), "no BuiltinOperator 250: .*newer"),
        (one_op("ABS").bytes(Version=4), "version is 4"),
        (one_op("ADD", table("AddOptions", slot5=1)).bytes(), "unknown field: .*newer"),
        (one_op("ADD", table("AddOptions", FusedActivationFunction=9)).bytes(), "Type 9"),
        (Model().close("", [], [3]).bytes(), "names tensor 3, of only 0"),
        (looping(), "subgraph 0 is within itself"),
    ],
    ids=lambda given: given if isinstance(given, str) else "",
)
def test_a_bad_file_names_its_byte(data, message):
    Path("m.tflite").write_bytes(data)
    done = cli("info", "m.tflite")
    assert done.status == 2 and done.err.startswith("error: m.tflite, at byte ")
    with pytest.raises(BinaryError, match=message):
        module_of(data)


def test_random_damage():
    files = fuzz.samples()
    assert 50 < sum(fuzz.opens(files, seed) for seed in range(400)) < 350


def test_two_files_have_a_diff_and_neither_is_written_over():
    Path("a.tflite").write_bytes(dense_layers([W]).bytes())
    Path("b.mlir").write_bytes(data := dense_layers([W], "RELU6").bytes())
    assert cli("diff", "a.tflite", "b.mlir", "--json").json["changed"] == ["tfl.fully_connected"]
    for name in ("a.tflite", "b.mlir"):
        assert "will not write" in cli("print", name, "-o", name).err
    assert Path("b.mlir").read_bytes() == data


@needs_shared
def test_float_files_give_the_runtime_s_results():
    files = sorted((SHARED / "files").glob("*.float*.tflite"))
    assert files
    for file in files:
        expected = file.with_suffix(".npz")
        assert cli("eval", file, "--inputs", expected, "-o", "out.npz").status == 0
        given, wanted = (np.load(each)["result0"] for each in ("out.npz", expected))
        np.testing.assert_allclose(given, wanted, atol=1e-5)


def compared(files):
    """The differences in each file that the importer accepts."""
    python = oracle_python("IRSTEP_LITERT_PYTHON")
    answers = run_batch(python, "import_litert", files.values())
    return {
        name: list(differences(module_of(data), answer[0]))
        for (name, data), answer in zip(files.items(), answers, strict=True)
        if isinstance(answer, list)
    }


@pytest.mark.oracle
def test_converted_models_equal_the_importer_s(tmp_path):
    script = ROOT / "tests/oracles/tflite_models.py"
    subprocess.run([oracle_python(), script, tmp_path], check=True, capture_output=True)
    files = {file.name: file.read_bytes() for file in tmp_path.glob("*.tflite")}
    files["stablehlo"] = flatbuffer.stablehlo().bytes()
    files["stablehlo options"] = flatbuffer.stablehlo_options().bytes()
    files["case"] = flatbuffer.case(1).bytes()
    assert len(files) > 30
    assert compared(files) == {name: [] for name in files}
    pruned = module_of(files["sparse.tflite"])
    assert "sparse_const" in to_text(pruned)
    x = np.random.default_rng(0).normal(size=pruned.function().body.arguments[0].type.shape)
    [wanted] = run_batch(oracle_python(), "run_tflite", [(files["sparse.tflite"], [np.float32(x)])])
    np.testing.assert_allclose(results(files["sparse.tflite"], x), wanted, atol=1e-5)


@needs_shared
@pytest.mark.oracle
def test_rarer_ops_equal_the_importer_s():
    paths = sorted((SHARED / "corpus/tensorflow/lite/tests").glob("*flatbuffer*/*.mlir"))
    texts = {
        f"{path} {number}": text
        for path in paths
        for number, text in enumerate(path.read_text().split("// -----"))
        if "control_node" not in text
    }
    made = run_batch(oracle_python("IRSTEP_LITERT_PYTHON"), "convert_litert", texts.values())
    found = compared({k: data for k, data in zip(texts, made, strict=True) if type(data) is bytes})
    assert len(found) > 40
    assert {name: each for name, each in found.items() if each} == {}


@pytest.mark.oracle
def test_litert_s_own_files_equal_the_importer_s():
    paths = (path for kind in ("tflite", "bin") for path in litert_tree().rglob(f"*.{kind}"))
    # The importer drops a block's scales, folds a reshape, and prints a constant without values.
    odd = ("blockwise_quantized", "string_input_model", "add_shared_tensors")
    files = {str(path): path.read_bytes() for path in paths if not path.stem.endswith(odd)}
    found = compared({name: data for name, data in files.items() if data[4:8] == b"TFL3"})
    assert len(found) > 100
    assert {name: each for name, each in found.items() if each} == {}

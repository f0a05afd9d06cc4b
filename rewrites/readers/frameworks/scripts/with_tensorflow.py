"""Turns SavedModels, Keras models and GraphDefs into frozen `tf` functions, with TensorFlow."""

from __future__ import annotations

import json
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import tensorflow as tf
from google.protobuf import message as protobuf
from google.protobuf import message_factory, text_format
from screening import PlacedError, archive_config, screen_config, screen_nodes
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel
from tensorflow.python import _pywrap_mlir
from tensorflow.python.framework import op_def_registry
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2
from tensorflow.python.types.core import ConcreteFunction

Answer = tuple[str, str, list[str]]
_NO_OUTPUTS = ("Const", "Placeholder", "VariableV2", "VarHandleOp", "Assign", "RestoreV2")
_UNFROZEN = "the model has state that cannot be frozen, so its variables and tables are arguments"


def saved_model(path: str) -> Iterator[Answer]:
    screen_saved_model(path)
    model = tf.saved_model.load(path)
    if not model.signatures:
        raise ValueError("it has no signature; give tf.saved_model.save one in `signatures`")
    for key in sorted(model.signatures, key=lambda key: (key != "serving_default", key)):
        function = model.signatures[key]
        inputs = sorted((function.structured_input_signature or ((), {}))[1])
        yield _frozen(key, function, inputs, sorted(function.structured_outputs))


def screen_saved_model(path: str) -> None:
    binary = Path(path, "saved_model.pb")
    saved = _parsed(binary if binary.exists() else binary.with_suffix(".pbtxt"), SavedModel())
    for meta in saved.meta_graphs:
        _screen_graph(meta.graph_def)
        screen_nodes(_nodes_in_use(meta), are_run=True)
    if Path(path, "variables/variables.index").exists():
        stored = tf.train.load_checkpoint(str(Path(path, "variables/variables")))
        for name in sorted(stored.get_variable_to_shape_map()):
            try:
                stored.get_tensor(name)
            except (tf.errors.OpError, IndexError, RuntimeError) as error:
                raise PlacedError(f"its values are cut off or damaged: {error}", name) from error


def keras_model(path: str) -> Iterator[Answer]:
    model = load_keras(path)
    ends = getattr(model, "input", None)
    if ends is None:
        ends = model.inputs[0] if len(model.inputs) == 1 else model.inputs
    flat = tf.nest.flatten(ends)
    names = sorted(ends) if isinstance(ends, dict) else [each.name for each in flat]

    def serve(*arguments: tf.Tensor) -> object:
        return model(tf.nest.pack_sequence_as(ends, arguments), training=False)

    specs = [tf.TensorSpec(each.shape, each.dtype) for each in flat]
    function = tf.function(serve, autograph=False).get_concrete_function(*specs)
    results = function.structured_outputs
    numbered = [f"output_{index}" for index in range(len(function.outputs))]
    outputs = sorted(results) if isinstance(results, dict) else numbered
    yield _frozen("serving_default", function, names, outputs)


def load_keras(path: str) -> tf.keras.Model:
    file = Path(path)
    if file.is_dir():
        screen_config(archive_config(file))
        return tf.keras.models.load_model(path, compile=False, safe_mode=True)
    with file.open("rb") as stream:
        is_archive = stream.read(2) == b"PK"
    screen_config(archive_config(file) if is_archive else _hdf5_config(file))
    # Keras chooses a loader by the suffix, which has to be that of what was screened.
    suffix = ".keras" if is_archive else ".h5"
    with tempfile.TemporaryDirectory() as folder:
        named = path if file.suffix == suffix else shutil.copy(path, f"{folder}/model{suffix}")
        return tf.keras.models.load_model(named, compile=False, safe_mode=True)


def graph_def(path: str) -> Iterator[Answer]:
    graph = _parsed(Path(path), tf.compat.v1.GraphDef())
    _screen_graph(graph)
    whole = tf.compat.v1.wrap_function(lambda: tf.import_graph_def(graph, name=""), [])
    ops = whole.graph.get_operations()
    inputs = [op.outputs[0] for op in ops if op.type == "Placeholder"]
    awaited = {other for op in ops for other in op.control_inputs}
    outputs = [
        op.outputs[0]
        for op in ops
        if op.outputs and op.type not in _NO_OUTPUTS and op not in awaited
        if not any(result.consumers() for result in op.outputs)
    ]
    if not outputs:
        raise ValueError("the graph computes nothing")
    names = ([each.op.name for each in ends] for ends in (inputs, outputs))
    yield "graph", _text(whole.prune(inputs, outputs), *names), []


def bytecode(path: str) -> Iterator[Answer]:
    # The public `run_pass_pipeline` takes only text.
    yield "module", _pywrap_mlir.ExperimentalRunPassPipeline(Path(path).read_bytes(), b"", True), []


def _frozen(
    key: str, function: ConcreteFunction, inputs: Sequence[str], outputs: Sequence[str]
) -> Answer:
    writes = r"(Assign\w*Variable|ResourceScatter|ResourceApply|ResourceStridedSliceAssign)"
    if not any(re.match(writes, op) for _, op in _nodes(function.graph.as_graph_def())):
        try:
            frozen = convert_variables_to_constants_v2(function, False, aggressive_inlining=True)
        except (ValueError, TypeError, tf.errors.InvalidArgumentError):
            pass
        else:
            return key, _text(frozen, inputs, outputs), []
    return key, _text(function, inputs, outputs), [_UNFROZEN]


def _text(function: ConcreteFunction, inputs: Sequence[str], outputs: Sequence[str]) -> str:
    """Its first line is a comment with the names of the inputs and the outputs."""
    text = tf.mlir.experimental.convert_function(function, "tf-standard-pipeline", True)
    return f"// {json.dumps([list(inputs), list(outputs)])}\n{text}"


def _screen_graph(graph: tf.compat.v1.GraphDef) -> None:
    screen_nodes(_nodes(graph))
    functions = {function.signature.name for function in graph.library.function}
    for name, op in _nodes(graph):
        if op not in functions and op_def_registry.get(op) is None:
            message = f"TensorFlow {tf.__version__} has no op {op}: it is newer, or from a plugin"
            raise PlacedError(message, name)


def _nodes(graph: tf.compat.v1.GraphDef) -> Iterator[tuple[str, str]]:
    for nodes in (graph.node, *(function.node_def for function in graph.library.function)):
        yield from ((node.name, node.op) for node in nodes)


def _nodes_in_use(meta: tf.compat.v1.MetaGraphDef) -> Iterator[tuple[str, str]]:
    """Those that restoring, an initializer, a signature or a method of the model may run."""
    nodes = {node.name: node for node in meta.graph_def.node}
    functions = {f.signature.name: f.node_def for f in meta.graph_def.library.function}
    tensors = [meta.saver_def.restore_op_name]
    tensors += [end.name for each in meta.signature_def.values() for end in each.outputs.values()]
    tensors += [name for each in meta.collection_def.values() for name in each.node_list.value]
    called = list(meta.object_graph_def.concrete_functions)
    while tensors or called:
        if not tensors:
            found = functions.pop(called.pop(), ())
        elif node := nodes.pop(tensors.pop().lstrip("^").partition(":")[0], None):
            found = [node]
            tensors += node.input
        else:
            continue
        for node in found:
            yield node.name, node.op
            named = (f for value in node.attr.values() for f in (value.func, *value.list.func))
            called += [node.op, *(function.name for function in named)]


def _hdf5_config(file: Path) -> object:
    import h5py

    try:
        with h5py.File(file, "r") as opened:
            config = opened.attrs.get("model_config")
    except OSError as error:
        if "truncated" in str(error):
            raise PlacedError("the file is cut off", file.stat().st_size) from error
        raise
    if config is None:
        raise ValueError("it holds no Keras model, or only its weights; save it with model.save")
    return json.loads(config)


def _parsed(file: Path, message: protobuf.Message) -> protobuf.Message:
    data = file.read_bytes()
    if not re.search(rb"[\x00-\x08\x10-\x19]", data[:4096]):
        return text_format.Parse(data.decode("utf-8-sig"), message)
    if not _parses(data, message):
        raise PlacedError(f"{file.name} is cut off or damaged", _damage(data, message))
    return message


def _parses(data: bytes, message: protobuf.Message) -> bool:
    try:
        message.ParseFromString(data)
    except protobuf.DecodeError:
        return False
    return True


def _damage(data: bytes, message: protobuf.Message) -> int:
    """The offset of the innermost field that cannot be read. Protobuf's own error has none."""
    start = 0
    while start < len(data):
        tag, body = _varint(data, start)
        number, after = _varint(data, body)
        end = {0: after, 1: body + 8, 2: after + number, 5: body + 4}.get(tag & 7)
        if end is None or end > len(data) or not _parses(data[start:end], message):
            field = message.DESCRIPTOR.fields_by_number.get(tag >> 3)
            if end is None or tag & 7 != 2 or field is None or field.message_type is None:
                return start
            inner = message_factory.GetMessageClass(field.message_type)()
            return after + _damage(data[after:end], inner)
        start = end
    return start


def _varint(data: bytes, start: int) -> tuple[int, int]:
    """Its value and its end."""
    value = 0
    for index, byte in enumerate(data[start : start + 10]):
        value |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return value, start + index + 1
    return value, len(data) + 1

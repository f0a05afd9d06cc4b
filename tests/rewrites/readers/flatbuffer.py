"""Writes `.tflite` files from nested tables, with the schema's own builders."""

from dataclasses import dataclass

import flatbuffers.flexbuffers
import numpy as np
import tflite


@dataclass
class Table:
    kind: str
    fields: dict


def table(kind, **fields):
    return Table(kind, fields)


def ints(*values, dtype="int32"):
    return np.array(values, dtype)


def written(root):
    builder = flatbuffers.Builder(0)
    builder.Finish(_write(builder, root), file_identifier=b"TFL3")
    return bytes(builder.Output())


def _write(builder, value):
    if isinstance(value, Table):
        fields = {name: _write(builder, item) for name, item in value.fields.items()}
        builder.StartObject(16)
        for name, item in fields.items():
            if name.startswith("slot"):
                builder.PrependInt32Slot(int(name[4:]), item, 0)
            else:
                getattr(tflite, f"{value.kind}Add{name}")(builder, item)
        return builder.EndObject()
    if isinstance(value, list):
        items = [_write(builder, item) for item in value]
        builder.StartVector(4, len(items), 4)
        for item in reversed(items):
            builder.PrependUOffsetTRelative(item)
        return builder.EndVector()
    if isinstance(value, np.ndarray):
        return builder.CreateNumpyVector(value)
    return builder.CreateString(value) if isinstance(value, str) else value


class Model:
    """Ops and tensors go to the subgraph that is open, until `close`."""

    def __init__(self):
        self.buffers, self.codes, self.graphs = [table("Buffer")], [], []
        self.tensors, self.operators = [], []

    def tensor(self, name, shape, type_="FLOAT32", data=None, **fields):
        if data is not None:
            is_table = isinstance(data, Table)
            self.buffers.append(
                data if is_table else table("Buffer", Data=np.frombuffer(data, "B"))
            )
            fields["Buffer"] = len(self.buffers) - 1
        number = vars(tflite.TensorType).get(type_, type_)
        fields |= {"Name": name, "Shape": ints(*shape), "Type": number, "HasRank": True}
        self.tensors.append(table("Tensor", **fields))
        return len(self.tensors) - 1

    def op(self, name, inputs, outputs, options=None, custom="", **fields):
        code = vars(tflite.BuiltinOperator).get(name, name)
        both = {"BuiltinCode": code, "DeprecatedBuiltinCode": min(code, 127)}
        self.codes.append(table("OperatorCode", CustomCode=custom, **both))
        for union in ("BuiltinOptions", "BuiltinOptions2") if options else ():
            if number := vars(getattr(tflite, union)).get(options.kind):
                fields |= {union: options, f"{union}Type": number}
        fields |= {"Inputs": ints(*inputs), "Outputs": ints(*outputs)}
        self.operators.append(table("Operator", OpcodeIndex=len(self.codes) - 1, **fields))
        return outputs[0] if outputs else None

    def close(self, name, inputs, outputs):
        fields = {"Name": name, "Inputs": ints(*inputs), "Outputs": ints(*outputs)}
        self.graphs.append(
            table("SubGraph", Tensors=self.tensors, Operators=self.operators, **fields)
        )
        self.tensors, self.operators = [], []
        return self

    def bytes(self, **fields):
        parts = {"Subgraphs": self.graphs, "Buffers": self.buffers, "OperatorCodes": self.codes}
        return written(table("Model", **{"Version": 3} | parts | fields))


def dense_layers(weights, activation="RELU"):
    model = Model()
    x = first = model.tensor("x", [1, weights[0].shape[1]])
    function = vars(tflite.ActivationFunctionType)[activation]
    for index, values in enumerate(weights):
        w = model.tensor(f"layer{index}/w", values.shape, data=values.tobytes())
        y = model.tensor(f"layer{index}/out", [1, len(values)])
        options = table("FullyConnectedOptions", FusedActivationFunction=function)
        x = model.op("FULLY_CONNECTED", [x, w, -1], [y], options)
    return model.close("", [first], [x])


def doubling_loop():
    """Doubles x while it is below 100."""
    model = Model()
    options = table("WhileOptions", CondSubgraphIndex=1, BodySubgraphIndex=2)
    x = model.tensor("x", [])
    model.close("main", [x], [model.op("WHILE", [x], [model.tensor("y", [])], options)])
    x, limit = model.tensor("x", []), model.tensor("limit", [], data=np.float32(100).tobytes())
    model.close("test", [x], [model.op("LESS", [x, limit], [model.tensor("go", [], "BOOL")])])
    x = model.tensor("x", [])
    return model.close("body", [x], [model.op("ADD", [x, x], [model.tensor("twice", [])])])


def quantized():
    """Gives int4 weights with a scale for each row, uint8 weights, float16 ones and strings."""
    model = Model()

    def grid(scales, zeros):
        zeros = ints(*zeros, dtype="int64")
        return table("QuantizationParameters", Scale=ints(*scales, dtype="f"), ZeroPoint=zeros)

    stored = [
        model.tensor("a", [3, 1], "INT4", b"\x8f\x07", Quantization=grid([1, 2, 4], [0, 0, 0])),
        model.tensor("b", [2], "UINT8", b"\x01\xff", Quantization=grid([0.5], [128])),
        model.tensor("c", [2], "FLOAT16", np.float16([1.5, -2]).tobytes()),
    ]
    shapes = [3, 1], [2], [2]
    results = [
        model.op("DEQUANTIZE", [each], [model.tensor("real", shape)])
        for each, shape in zip(stored, shapes, strict=True)
    ]
    words = model.tensor("d", [2], "STRING", ints(2, 16, 17, 19).tobytes() + b"abc")
    return model.close("", [], [*results, words])


def stablehlo():
    """Sums the rows of x, then hands them to a composite that negates them."""
    model = Model()
    x, zero = model.tensor("x", [2, 3]), model.tensor("zero", [], data=bytes(4))
    options = table("StablehloReduceOptions", Dimensions=ints(1, dtype="q"), BodySubgraphIndex=1)
    sums = model.op("STABLEHLO_REDUCE", [x, zero], [model.tensor("sums", [2])], options)
    given = np.frombuffer(flatbuffers.flexbuffers.Dumps({"axes": [1, 2], "eps": 0.5}), "B")
    fields = {"Name": "my.neg", "DecompositionSubgraphIndex": 2, "CompositeAttributes": given}
    options = table("StableHLOCompositeOptions", **fields)
    model.close(
        "", [x], [model.op("STABLEHLO_COMPOSITE", [sums], [model.tensor("y", [2])], options)]
    )
    a, b = model.tensor("a", []), model.tensor("b", [])
    model.close("sum", [a, b], [model.op("STABLEHLO_ADD", [a, b], [model.tensor("c", [])])])
    a = model.tensor("a", [2])
    return model.close("negate", [a], [model.op("NEG", [a], [model.tensor("b", [2])])])


def case(index):
    """Negates x if `index` is 0, and doubles it otherwise."""
    model = Model()
    x, chosen = model.tensor("x", [2]), model.tensor("i", [], "INT32", ints(index).tobytes())
    options = {"BuiltinOptions2": table("ReshapeOptions", NewShape=ints(1, 2))}
    y = model.op(209, [chosen, x], [model.tensor("y", [2])], BuiltinOptions2Type=23, **options)
    model.close("", [x], [y])
    for name, uses in (("STABLEHLO_NEGATE", 1), ("STABLEHLO_ADD", 2)):
        a = model.tensor("a", [2])
        model.close(name, [a], [model.op(name, [a] * uses, [model.tensor("b", [2])])])
    return model


def stablehlo_options():
    """An op for most of StableHLO's tables of options."""
    model, results = Model(), []
    x, image = model.tensor("x", [4, 4]), model.tensor("image", [1, 4, 4, 1])
    kernel, zero = model.tensor("kernel", [2, 2, 1, 3]), model.tensor("zero", [])
    rows, start = model.tensor("rows", [4, 1], "INT32"), model.tensor("start", [], "INT32")

    def add(name, inputs, shape, type_="FLOAT32", **fields):
        for key, value in fields.items():
            if isinstance(value, list):
                dtype = {"PrecisionConfig": "I", "WindowReversal": "?"}.get(key, "q")
                fields[key] = ints(*value, dtype=dtype)
        options = table(f"Stablehlo{name.title().replace('_', '')}Options", **fields)
        result = model.tensor(name, shape, type_)
        results.append(model.op(f"STABLEHLO_{name.upper()}", inputs, [result], options))

    add("concatenate", [x, x], [4, 8], Dimension=1)
    add("broadcast_in_dim", [x], [2, 4, 4], BroadcastDimensions=[1, 2])
    add("slice", [x], [2, 3], StartIndices=[1, 1], LimitIndices=[3, 4], Strides=[1, 1])
    add("compare", [x, x], [4, 4], "BOOL", ComparisonDirection=3, CompareType=2)
    add("compare", [x, x], [4, 4], "BOOL")
    add("dynamic_slice", [x, start, start], [1, 1], SliceSizes=[1, 1])
    edges = {"EdgePaddingLow": [1, 1], "EdgePaddingHigh": [0, 0], "InteriorPadding": [0, 1]}
    add("pad", [x, zero], [5, 8], **edges)
    add("iota", [], [4, 4], IotaDimension=1)
    add("transpose", [x], [4, 4], Permutation=[1, 0])
    axes = {"LhsContractingDimensions": [1], "RhsContractingDimensions": [0]}
    add("dot_general", [x, x], [4, 4], PrecisionConfig=[0, 2], **axes)
    axes = {"OffsetDims": [1], "CollapsedSliceDims": [0], "StartIndexMap": [0], "IndexVectorDim": 1}
    add("gather", [x, rows], [4, 4], SliceSizes=[1, 4], **axes)
    axes = {"KernelInputFeatureDimension": 2, "KernelOutputFeatureDimension": 3}
    axes |= {"KernelSpatialDimensions": [0, 1], "FeatureGroupCount": 1, "BatchGroupCount": 1}
    for side in ("Input", "Output"):
        axes |= {f"{side}FeatureDimension": 3, f"{side}SpatialDimensions": [1, 2]}
    window = {"WindowStrides": [2, 1], "Padding": [0, 0, 1, 0], "WindowReversal": [0, 0]}
    add("convolution", [image, kernel], [1, 2, 4, 3], **axes, **window)
    axes = {"UpdateWindowDims": [1], "InsertedWindowDims": [0], "ScatterDimsToOperandDims": [0]}
    add("scatter", [x, rows, x], [4, 4], IndexVectorDim=1, UpdateComputationSubgraphIndex=1, **axes)
    window = {f: [1, 1] for f in ("WindowStrides", "BaseDilations", "WindowDilations")}
    window |= {"WindowDimensions": [2, 2], "Padding": [0, 0, 0, 0]}
    add("reduce_window", [x, zero], [3, 3], BodySubgraphIndex=2, **window)
    add("sort", [x], [4, 4], Dimension=1, IsStable=True, ComparatorSubgraphIndex=3)
    model.close("main", [x, image, kernel, zero, rows, start], results)
    for name in ("update", "window", "order"):
        a, b, results = model.tensor("a", []), model.tensor("b", []), []
        if name == "order":
            add("compare", [a, b], [], "BOOL", ComparisonDirection=5)
        else:
            results.append(model.op("STABLEHLO_ADD", [a, b], [model.tensor("c", [])]))
        model.close(name, [a, b], results)
    return model

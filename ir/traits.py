"""The roles that ops play, whatever their dialect. Ask with `dialects.has(op, Trait.CALL)`.

They are listed here and not beside the kernels, as reading a file must not load NumPy, and as an
op can have a role without a kernel. Code that runs for each op that is read, or for each step,
looks in `Trait.X.ops`.
"""

from __future__ import annotations

import enum


def hlo(*names: str) -> tuple[str, ...]:
    """The StableHLO and mhlo spellings of each op: `hlo("add")`."""
    return tuple(f"{dialect}.{name}" for name in names for dialect in ("stablehlo", "mhlo"))


def quant(name: str) -> tuple[str, ...]:
    """An op of MLIR's quant dialect, and of TensorFlow's two forks of it."""
    return tuple(f"{dialect}.{name}" for dialect in ("quant", "quantfork", "quantization"))


CALLEE_ATTRIBUTE = {
    "func.call": "callee",
    **dict.fromkeys(("tf.PartitionedCall", "tf.StatefulPartitionedCall", "tf.LegacyCall"), "f"),
    **dict.fromkeys(("tf_device.launch_func", "tf_device.cluster_func"), "func"),
    **dict.fromkeys(hlo("composite"), "decomposition"),
}
"""For each call, the attribute that names the function."""


_ROLES = ("builtin.module", "func.func", "func.call", "func.return")
FUNCTION_DIALECTS = frozenset({"func", "gpu", "llvm", "tt", "util"})
"""Those whose functions are known to take and return just what their signatures say."""


@enum.unique
class Trait(enum.Enum):
    """Each trait with the names of its ops, which `ops` holds as a set. Test `op.role` there."""

    def __init__(self, *names: str) -> None:
        self.ops = frozenset(names)
        self.is_shared = not self.ops.isdisjoint(_ROLES)
        """Whether an op of any dialect has it, if its `role` does."""

    MODULE = ("builtin.module",)
    FUNCTION = ("func.func",)
    RETURN = ("func.return",)
    ISOLATED = (*MODULE, *FUNCTION)
    """Its regions see no value from outside."""
    KEEPS_CONSTANTS = (*ISOLATED, "tf_executor.island", "tfl.while")
    """MLIR's driver moves no constant out of its regions."""
    INITIALIZER = ("tf_saved_model.session_initializer",)
    """Names the functions that run before any other."""
    GLOBAL_TENSOR = ("tf_saved_model.global_tensor",)
    GLOBAL_BUFFER = ("memref.global",)
    DECLARATION = (
        *ISOLATED,
        *INITIALIZER,
        *GLOBAL_BUFFER,
        "tf_saved_model.asset",
        "sdy.mesh",
        "onnx.EntryPoint",
    )
    """May stand outside a function, and neither computes nor holds anything by itself."""

    CONSTANT = (
        *("tf.Const", "arith.constant", "tfl.pseudo_const", "chlo.constant", *hlo("constant")),
        *("tosa.const", "tosa.const_shape", "llvm.mlir.constant"),
    )
    """Gives the attribute that `Op.value_key` names."""
    STORED = (
        *CONSTANT,
        *("tfl.pseudo_qconst", "tfl.pseudo_sparse_const", "tfl.pseudo_sparse_qconst"),
        *("onnx.Constant", "torch.vtensor.literal", "constant", "memref.get_global"),
    )
    """Gives data that the model stores, whether or not irstep can read it."""
    ABSENT = ("tfl.no_value",)
    """Stands for an optional operand that is left out."""
    IDENTITY = ("tf.Identity",)
    """Gives its operand back, and means nothing else."""
    CAST = ("tensor.cast", "memref.cast")
    """Gives its operand back, with a type that says more or less of it."""
    VARIABLE_HANDLE = ("tf.VarHandleOp", "tfl.var_handle")
    MEASURE = ("tf.Shape", "tfl.shape", "shape.shape_of", "tf.Rank", "tf.Size")
    """Reads only the shape of its operand."""
    COMMUTATIVE = ("tf.AddV2", "tf.Mul", *hlo("add", "multiply", "and", "or", "xor"))
    """Canonicalization may swap its operands."""
    GUARD = ("tf.Assert", "tf.CheckNumerics", "tf.CheckNumericsV2", "cf.assert")
    """Is there to stop a run."""
    QUANTIZE = ("tfl.quantize", *hlo("uniform_quantize"), *quant("qcast"))
    """Rounds its operand, which may be quantized already, to its result's type."""
    DEQUANTIZE = ("tfl.dequantize", *hlo("uniform_dequantize"), *quant("dcast"))
    STATISTICS = quant("stats")
    """Gives its operand back, and states the range that calibration saw there."""
    FAKE_QUANTIZE = (
        *("tfl.fake_quant", *(f"tf.QuantizeAndDequantizeV{n}" for n in (2, 3, 4))),
        *(f"tf.FakeQuantWithMinMax{given}" for given in ("Args", "Vars", "VarsPerChannel")),
    )
    """Rounds floats to a grid, and gives floats."""
    PURE = ()
    """Follows from each definition's effect, so `ops` does not list them."""

    CALL = (*CALLEE_ATTRIBUTE,)
    """Runs one function, once."""
    WRAPPER = (
        *("tf_executor.graph", "tf_executor.island", "scf.execute_region", "mhlo.fusion"),
        *("tf_device.launch", "tf_device.cluster", "tf_device.parallel_execute"),
        "memref.alloca_scope",
    )
    """Runs each of its regions once."""
    BRANCH = (
        *("tf.If", "tf.StatelessIf", "tf.IfRegion", "tf.Case", "tf.CaseRegion", "tfl.if"),
        *("scf.if", "scf.index_switch", "affine.if", "tosa.cond_if", *hlo("if", "case")),
    )
    """Runs the function or region that its first operands choose."""
    COUNTED_LOOP = ("scf.for", "scf.parallel", "scf.forall", "affine.for", "affine.parallel")
    """Its body takes counters, which run between bounds that are known when it starts."""
    LOOP = (
        *("tf.While", "tf.StatelessWhile", "tf.WhileRegion", "tfl.while", *hlo("while")),
        *("scf.while", "tosa.while_loop", *COUNTED_LOOP),
    )
    FREE_BODY = ("linalg.generic", "linalg.map", "linalg.reduce")
    """Runs a body that its name does not tell, for each point of its loops."""
    FOREIGN = (*hlo("custom_call"), "tfl.custom", "tosa.custom")
    """Runs code that is not in the module."""
    DATAFLOW = ("tf_executor.graph", "tfg.graph", "tfg.func")
    """Its ops run in the order of their control edges."""

    ALLOCATION = ("memref.alloc", "memref.alloca", "llvm.alloca")
    UNWRITTEN = (
        *(*ALLOCATION, "memref.realloc", "tensor.empty", "bufferization.alloc_tensor"),
        *("ub.poison", "vector.shuffle"),
    )
    """May give elements that nothing has written yet."""
    RELEASE = ("memref.dealloc", "bufferization.dealloc")
    COPY = ("memref.copy",)
    """Fills its second operand from its first."""
    STORE = ("memref.store", "affine.store", "vector.store", "vector.transfer_write", "llvm.store")
    LOAD = ("memref.load", "affine.load", "vector.load", "vector.transfer_read", "llvm.load")
    VIEW = (
        *("memref.dim", "memref.cast", "memref.subview", "memref.reinterpret_cast", "memref.rank"),
        *("memref.expand_shape", "memref.collapse_shape", "memref.transpose", "memref.view"),
        *("memref.extract_strided_metadata", "memref.assume_alignment", "memref.reshape"),
        *("memref.memory_space_cast", "vector.type_cast", "llvm.getelementptr"),
    )
    """Takes a buffer without touching what it holds."""


_ORDERED_DIALECTS = frozenset(
    {"scf", "shape", "tensor", "tf", "tfl", "tf_device", "tf_executor"}
    | {"stablehlo", "mhlo", "chlo", "affine", "linalg", "memref", "tosa", "vector"}
    | FUNCTION_DIALECTS
)


def is_machine_level(dialect: str) -> bool:
    """Whether its ops work on raw pointers. irstep draws and diffs them, and does not run them."""
    return dialect == "llvm"


def has_graph_regions(dialect: str) -> bool:
    """Whether a use may come before its definition. As in MLIR, an unknown dialect allows it."""
    return dialect not in _ORDERED_DIALECTS

"""The categories of tf ops that `--tf_xla_ops_to_cluster` chooses from, in TensorFlow 2.21."""

from irstep.ir.dialects import definitions
from irstep.ir.errors import IrstepError, suggestion

ALL = "FUSIBLE"
_ARG_AND_SOFTMAX = "ArgMax ArgMin DiagPart LogSoftmax Softmax SparseSoftmaxCrossEntropyWithLogits"
_NAMES = {
    "PW": """
        Abs Acos Acosh Add AddN AddV2 Angle ApproximateEqual Asin Atan Atan2 Atanh Bitcast
        BitwiseAnd BitwiseOr BitwiseXor Cast Ceil ClipByValue CollectiveAssignGroupV2
        CollectiveReduceV2 Complex ComplexAbs Conj ConjugateTranspose Const Cos Cosh Digamma Div
        DivNoNan Elu EluGrad Empty Equal Erf Erfc Erfinv Exp Expm1 Floor FloorDiv FloorMod Greater
        GreaterEqual Identity IdentityN Imag Inv Invert IsFinite IsInf IsNan LeakyReluGrad
        LeftShift Less LessEqual Lgamma Log Log1p LogicalAnd LogicalNot LogicalOr Maximum Minimum
        Mod Mul MulNoNan Ndtri Neg NotEqual PlaceholderWithDefault Pow PreventGradient Real RealDiv
        Reciprocal ReciprocalGrad Relu Relu6 Relu6Grad ReluGrad RightShift Rint Round Rsqrt
        RsqrtGrad Select SelectV2 Selu SeluGrad Sigmoid SigmoidGrad Sign Sin Sinh Snapshot Softplus
        SoftplusGrad Softsign SoftsignGrad Sqrt SqrtGrad Square SquaredDifference StopGradient Sub
        Tan Tanh TanhGrad Transpose TruncateDiv TruncateMod Xdivy Xlog1py Xlogy _EagerConst
        _UnaryOpsComposition""",
    "RED": "All Any Max Mean Min Prod Sum",
    "PWRED": _ARG_AND_SOFTMAX,
    # Despite its name, TensorFlow lists no pooling op here.
    "REDUCEWINDOW": _ARG_AND_SOFTMAX,
    "REDUCEWINDOWPW": "BiasAddGrad LRN LRNGrad",
    "BN": """
        FusedBatchNorm FusedBatchNormGrad FusedBatchNormGradV2 FusedBatchNormGradV3
        FusedBatchNormV2 FusedBatchNormV3 _FusedBatchNormEx""",
    "Conv": "_FusedConv2D",
    "SORT": "TopKV2",
    "MISC": """
        ApproxTopK BiasAdd BroadcastArgs BroadcastGradientArgs BroadcastTo Concat ConcatOffset
        ConcatV2 Const DeviceIndex ExpandDims Fill InvertPermutation MirrorPad MirrorPadGrad NoOp
        OneHot OnesLike Pack Pad PadV2 Range Rank Reshape ResourceStridedSliceAssign Reverse
        ReverseSequence ReverseV2 Shape ShapeN Size Slice Split SplitV Squeeze StridedSlice
        StridedSliceGrad TensorStridedSliceUpdate Tile Transpose Unpack XlaConcatND XlaSplitND
        ZerosLike""",
}
CATEGORIES = {
    category: frozenset(f"tf.{name}" for name in names.split())
    for category, names in _NAMES.items()
}
_FUSIBLE = frozenset[str]().union(*CATEGORIES.values())


def chosen_ops(choice: str) -> frozenset[str]:
    """The ops that `PW+RED+MatMul` stands for: as in TensorFlow, a word may also name one op."""
    chosen: set[str] = set()
    for word in choice.split("+"):
        name = f"tf.{word.removeprefix('tf.')}"
        if word == ALL or word in CATEGORIES:
            chosen |= CATEGORIES.get(word, _FUSIBLE)
        elif name in _FUSIBLE or name in definitions():
            chosen.add(name)
        else:
            known = [ALL, *CATEGORIES]
            raise IrstepError(
                f"xla-cluster has no category '{word}'{suggestion(word.upper(), known)}: "
                f"join tf op names or any of {', '.join(known)} with +"
            )
    return frozenset(chosen)

"""Where the helpers that irstep brings live in C++, and which `.td` files see each of them."""

import re

from irstep.rewrites.tablegen.native import Home

PROJECTS = re.compile(r"tensorflow/compiler/mlir/|tflite/converter/|/mlir_hlo/|/stablehlo/\w+/")
"""In these trees a helper's name, outside its home, is another function."""

_LITE = r"(mlir/lite|tflite/converter)/"

LIBRARY = Home("mlir llvm std")
"""The API of MLIR, LLVM and C++, which is the same for every file."""
TFL = Home("mlir::TFL", _LITE + r"(transforms|ir|utils)/")
TF = Home("mlir::TF", r"compiler/mlir/tensorflow/")
TF_AND_TFL = Home(
    "mlir::TFL mlir::TF mlir::quant", rf"{TFL.files}|{TF.files}|/quantization/|legalize_tf_patt"
)
TO_STABLEHLO = Home("mlir::hlo mlir::stablehlo", r"tf2xla/transforms/")
TO_MHLO = Home("mlir::hlo mlir::mhlo", r"mlir/stablehlo/transforms/legalize_tf_patterns")
TO_HLO = Home("mlir::hlo mlir::mhlo mlir::stablehlo", f"{TO_STABLEHLO.files}|{TO_MHLO.files}")
HLO_UTILITY = Home("mlir::hlo mlir::stablehlo", r"hlo|tf2xla/")
CHLO_UTILITY = Home("mlir::chlo", r"hlo|tf2xla/")
FROM_HLO = Home("mlir::odml", r"tflite_legalize_hlo_patterns")
SIMPLIFICATION = Home("mlir::stablehlo", r"StablehloAggressiveSimplification")
EXPANSION = Home("mlir::stablehlo", r"ChloDecomposition|StablehloLegalizeDeprecatedOps")
QUANTIZATION = Home("mlir::quant mlir::TFL mlir::tf_quant", rf"{TFL.files}|/quantization/")

_HLO = Home("mlir::stablehlo mlir::mhlo mlir::chlo")
ENUMS = {
    "ComparisonDirection": (_HLO, "EQ NE GE GT LE LT"),
    "ComparisonType": (_HLO, "NOTYPE FLOAT TOTALORDER SIGNED UNSIGNED"),
    "FftType": (_HLO, "FFT IFFT RFFT IRFFT"),
    "Precision": (_HLO, "DEFAULT HIGH HIGHEST"),
    "RngDistribution": (_HLO, "UNIFORM NORMAL"),
    "Transpose": (_HLO, "TRANSPOSE_INVALID NO_TRANSPOSE TRANSPOSE ADJOINT"),
    "ResultAccuracyMode": (_HLO, "DEFAULT HIGHEST TOLERANCE"),
    "FunctionCallOpType": (QUANTIZATION, "TFPartitionedCallOp TFXlaCallModuleOp"),
}
"""The cases of the enums that are known without their definitions."""

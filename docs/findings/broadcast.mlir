// FILE: stablehlo/transforms/StablehloLegalizeDeprecatedOpsPatterns.td
// RULE: BroadcastToBroadcastInDim
func.func @main(%x: tensor<?xf32>) -> tensor<2x?xf32> {
  %y = "stablehlo.broadcast"(%x) {broadcast_sizes = array<i64: 2>} : (tensor<?xf32>) -> tensor<2x?xf32>
  return %y : tensor<2x?xf32>
}

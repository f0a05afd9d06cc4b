// FILE: lite/transforms/optimize_patterns.td
// RULE: FuseTileBroadcastToBinaryOp1TFL_AddOp
func.func @main(%x: tensor<?xf32>, %b: tensor<f32>) -> tensor<?xf32> {
  %times = arith.constant dense<2> : tensor<1xi32>
  %t = "tfl.tile"(%x, %times) : (tensor<?xf32>, tensor<1xi32>) -> tensor<?xf32>
  %y = "tfl.add"(%t, %b) {fused_activation_function = "NONE"} : (tensor<?xf32>, tensor<f32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}

// FILE: lite/transforms/optimize_patterns.td
// RULE: ReplaceOneHotDynamicShapeFullyConnectedWithLookup
func.func @main(%i: tensor<2xi32>, %w: tensor<4x3xf32>) -> tensor<2x4xf32> {
  %depth = arith.constant dense<3> : tensor<i32>
  %on = arith.constant dense<1.0> : tensor<f32>
  %off = arith.constant dense<0.0> : tensor<f32>
  %h = "tfl.one_hot"(%i, %depth, %on, %off) {axis = -1 : i32} : (tensor<2xi32>, tensor<i32>, tensor<f32>, tensor<f32>) -> tensor<2x3xf32>
  %none = "tfl.no_value"() {value} : () -> none
  %y = "tfl.fully_connected"(%h, %w, %none) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (tensor<2x3xf32>, tensor<4x3xf32>, none) -> tensor<2x4xf32>
  return %y : tensor<2x4xf32>
}

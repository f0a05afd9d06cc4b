// FILE: lite/transforms/optimize_patterns.td
// RULE: MoveBinaryOpFlattenConstBeforeReshapeTFL_MulOp
func.func @main(%arg0: tensor<1x1xf32>, %arg1: tensor<2x1xf32>, %arg2: tensor<2xf32>) -> tensor<1x1x1x2xf32> {
  %0 = "tfl.fully_connected"(%arg0, %arg1, %arg2) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (tensor<1x1xf32>, tensor<2x1xf32>, tensor<2xf32>) -> tensor<1x2xf32>
  %1 = arith.constant dense<[1, 1, 2]> : tensor<3xi32>
  %2 = "tfl.reshape"(%0, %1) : (tensor<1x2xf32>, tensor<3xi32>) -> tensor<1x1x2xf32>
  %3 = arith.constant dense<[[[[2.000000e+00, -1.500000e+00]]]]> : tensor<1x1x1x2xf32>
  %4 = "tfl.mul"(%2, %3) {fused_activation_function = "NONE"} : (tensor<1x1x2xf32>, tensor<1x1x1x2xf32>) -> tensor<1x1x1x2xf32>
  return %4 : tensor<1x1x1x2xf32>
}

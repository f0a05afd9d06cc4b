// FILE: lite/transforms/optimize_patterns.td
// RULE: SimplifyDoubleSelectFCZerosLHS
func.func @main(%input: tensor<1x1x1x1xf32>, %condition: tensor<1x1x1x1xi1>, %filter: tensor<1x?xf32>, %bias: tensor<1xf32>) -> tensor<1x1x1x1xf32> {
  %0 = arith.constant dense<0.000000e+00> : tensor<1xf32>
  %1 = arith.constant dense<0.000000e+00> : tensor<1x1x1x2xf32>
  %2 = "tfl.select_v2"(%condition, %1, %input) : (tensor<1x1x1x1xi1>, tensor<1x1x1x2xf32>, tensor<1x1x1x1xf32>) -> tensor<1x1x1x2xf32>
  %3 = "tfl.fully_connected"(%2, %filter, %bias) {fused_activation_function = "NONE", keep_num_dims = true, weights_format = "DEFAULT"} : (tensor<1x1x1x2xf32>, tensor<1x?xf32>, tensor<1xf32>) -> tensor<1x1x1x1xf32>
  %4 = "tfl.select_v2"(%condition, %0, %3) : (tensor<1x1x1x1xi1>, tensor<1xf32>, tensor<1x1x1x1xf32>) -> tensor<1x1x1x1xf32>
  return %4 : tensor<1x1x1x1xf32>
}

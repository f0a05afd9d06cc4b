// FILE: lite/transforms/optimize_patterns.td
// RULE: ConvertTrasposeReshapeTransposeToReshape
func.func @main(%x: tensor<1x2x2x2xf32>) -> tensor<2x2x2xf32> {
  %p = arith.constant dense<[0, 2, 1, 3]> : tensor<4xi32>
  %a = "tfl.transpose"(%x, %p) : (tensor<1x2x2x2xf32>, tensor<4xi32>) -> tensor<1x2x2x2xf32>
  %s = arith.constant dense<[2, 2, 2]> : tensor<3xi32>
  %b = "tfl.reshape"(%a, %s) : (tensor<1x2x2x2xf32>, tensor<3xi32>) -> tensor<2x2x2xf32>
  %q = arith.constant dense<[0, 2, 1]> : tensor<3xi32>
  %y = "tfl.transpose"(%b, %q) : (tensor<2x2x2xf32>, tensor<3xi32>) -> tensor<2x2x2xf32>
  return %y : tensor<2x2x2xf32>
}

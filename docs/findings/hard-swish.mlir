// FILE: lite/transforms/optimize_patterns.td
// RULE: MatchHardSwishQuantized
func.func @main(%x: tensor<1xf32>) -> (tensor<1xf32>, tensor<1x!quant.uniform<i8:f32, 1.250000e-01>>) {
  %0 = arith.constant dense<3.000000e+00> : tensor<f32>
  %1 = "tfl.add"(%x, %0) {fused_activation_function = "RELU6"} : (tensor<1xf32>, tensor<f32>) -> tensor<1xf32>
  %2 = "tfl.quantize"(%1) {qtype = tensor<1x!quant.uniform<i8:f32, 1.250000e-01>>} : (tensor<1xf32>) -> tensor<1x!quant.uniform<i8:f32, 1.250000e-01>>
  %3 = "tfl.dequantize"(%2) : (tensor<1x!quant.uniform<i8:f32, 1.250000e-01>>) -> tensor<1xf32>
  %4 = "tfl.mul"(%x, %3) {fused_activation_function = "NONE"} : (tensor<1xf32>, tensor<1xf32>) -> tensor<1xf32>
  %5 = "tfl.quantize"(%4) {qtype = tensor<1x!quant.uniform<i8:f32, 1.250000e-01>>} : (tensor<1xf32>) -> tensor<1x!quant.uniform<i8:f32, 1.250000e-01>>
  %6 = "tfl.dequantize"(%5) : (tensor<1x!quant.uniform<i8:f32, 1.250000e-01>>) -> tensor<1xf32>
  %7 = arith.constant dense<1.66666672e-01> : tensor<f32>
  %8 = "tfl.mul"(%6, %7) {fused_activation_function = "NONE"} : (tensor<1xf32>, tensor<f32>) -> tensor<1xf32>
  return %8, %2 : tensor<1xf32>, tensor<1x!quant.uniform<i8:f32, 1.250000e-01>>
}

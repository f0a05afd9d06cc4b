// DEMO: Step through rules written in TableGen, one of them blocked by a C++ helper that is absent.
// ARGS: --rules tablegen.td
func.func @main(%x: tensor<2x4xf32>, %bias: tensor<4xf32>) -> tensor<2x4xf32> {
  %zero = arith.constant dense<0.0> : tensor<f32>
  %six = arith.constant dense<6.0> : tensor<f32>
  %size = "tfl.abs"(%x) : (tensor<2x4xf32>) -> tensor<2x4xf32>
  %sum = "tfl.add"(%size, %bias) {fused_activation_function = "NONE"} : (tensor<2x4xf32>, tensor<4xf32>) -> tensor<2x4xf32>
  %low = "tfl.maximum"(%sum, %zero) : (tensor<2x4xf32>, tensor<f32>) -> tensor<2x4xf32>
  %high = "tfl.minimum"(%low, %six) : (tensor<2x4xf32>, tensor<f32>) -> tensor<2x4xf32>
  return %high : tensor<2x4xf32>
}

// FILE: tensorflow/transforms/lower_tf.td
// RULE: LowerFakeQuantWithMinMaxArgs
func.func @main(%input: tensor<3x3xf32>) -> tensor<3x3xf32> {
  %0 = "tf.FakeQuantWithMinMaxArgs"(%input) {max = 6.000000e+00 : f32, min = -6.000000e+00 : f32, narrow_range = false, num_bits = 8 : i64} : (tensor<3x3xf32>) -> tensor<3x3xf32>
  return %0 : tensor<3x3xf32>
}

// FILE: lite/transforms/legalize_patterns.td
// RULE: LegalizeFakeQuantToDequantizeQuantize
func.func @main() -> tensor<1xf32> {
  %0 = "tf.Const"() {value = dense<2.000000e+00> : tensor<1xf32>} : () -> tensor<1xf32>
  %1 = "tf.FakeQuantWithMinMaxArgs"(%0) {max = 1.000000e+00 : f32, min = -1.000000e+00 : f32, narrow_range = false, num_bits = 8 : i64} : (tensor<1xf32>) -> tensor<1xf32>
  return %1 : tensor<1xf32>
}

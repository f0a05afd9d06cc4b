// FILE: lite/transforms/legalize_patterns.td
// RULE: LegalizeQuantizeAndDequantizeV4
func.func @main(%inputs: tensor<1xf32>) -> tensor<1xf32> {
  %0 = arith.constant dense<-1.000000e+00> : tensor<f32>
  %1 = arith.constant dense<1.000000e+00> : tensor<f32>
  %2 = "tf.QuantizeAndDequantizeV4"(%inputs, %0, %1) {axis = -1 : i64, narrow_range = false, num_bits = 8 : i64, range_given = false, round_mode = "HALF_TO_EVEN", signed_input = false} : (tensor<1xf32>, tensor<f32>, tensor<f32>) -> tensor<1xf32>
  return %2 : tensor<1xf32>
}

// FILE: lite/transforms/legalize_patterns.td
// RULE: LegalizeStridedSlice
func.func @main(%x: tensor<3xf32>) -> tensor<f32> {
  %begin = "tf.Const"() {value = dense<1> : tensor<1xi32>} : () -> tensor<1xi32>
  %end = "tf.Const"() {value = dense<2> : tensor<1xi32>} : () -> tensor<1xi32>
  %step = "tf.Const"() {value = dense<1> : tensor<1xi32>} : () -> tensor<1xi32>
  %y = "tf.StridedSlice"(%x, %begin, %end, %step) {begin_mask = 1 : i64, ellipsis_mask = 0 : i64, end_mask = 0 : i64, new_axis_mask = 0 : i64, shrink_axis_mask = 1 : i64} : (tensor<3xf32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<f32>
  return %y : tensor<f32>
}

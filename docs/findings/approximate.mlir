// FILE: tf2xla/transforms/legalize_tf_patterns.td
// RULE: TF_ApproximateEqualOp_to_CHLO_BroadcastCompareOp
func.func @main(%x: tensor<8xf32>, %y: tensor<8xf32>) -> tensor<8xi1> {
  %near = "tf.ApproximateEqual"(%x, %y) {tolerance = 0.0 : f32} : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xi1>
  return %near : tensor<8xi1>
}

// FILE: tf2xla/transforms/legalize_tf_patterns.td
// RULE: TF_LeftShiftOp_to_CHLO_BroadcastShiftLeftOp
func.func @main(%x: tensor<3xi32>, %n: tensor<3xi32>) -> tensor<3xi32> {
  %y = "tf.LeftShift"(%x, %n) : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi32>
  return %y : tensor<3xi32>
}

// FILE: tf2xla/transforms/legalize_tf_patterns.td
// RULE: LowerAssert
func.func @main(%condition: tensor<i1>, %arg1: tensor<1xf32>, %arg2: tensor<1xf32>) {
  "tf.Assert"(%condition, %arg1, %arg2) {summarize = 3 : i64} : (tensor<i1>, tensor<1xf32>, tensor<1xf32>) -> ()
  return
}

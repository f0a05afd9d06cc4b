// DEMO: The Identity ops that freezing leaves around a weight and a result are removed.
// ARGS: --rules strip-identity
func.func @main(%x: tensor<4x2xf32>) -> tensor<4x2xf32> {
  %stored = "tf.Const"() {value = dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>} : () -> tensor<2x2xf32>
  %weights = "tf.Identity"(%stored) : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %product = "tf.MatMul"(%x, %weights) : (tensor<4x2xf32>, tensor<2x2xf32>) -> tensor<4x2xf32>
  %result = "tf.Identity"(%product) : (tensor<4x2xf32>) -> tensor<4x2xf32>
  func.return %result : tensor<4x2xf32>
}

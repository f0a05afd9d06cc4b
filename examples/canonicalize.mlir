// DEMO: Constants fold, equal ops merge, transposes cancel and dead code goes, one step at a time.
// ARGS: --rules canonicalize
func.func @main(%x: tensor<2x3xf32>, %y: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %swap = "tf.Const"() {value = dense<[1, 0]> : tensor<2xi32>} : () -> tensor<2xi32>
  %two = "tf.Const"() {value = dense<2.0> : tensor<f32>} : () -> tensor<f32>
  %turned = "tf.Transpose"(%x, %swap) : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<3x2xf32>
  %back = "tf.Transpose"(%turned, %swap) : (tensor<3x2xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  %gap = "tf.Sub"(%back, %y) : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  %first = "tf.Square"(%gap) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %second = "tf.SquaredDifference"(%x, %y) : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  %unused = "tf.Exp"(%y) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %four = "tf.Mul"(%two, %two) : (tensor<f32>, tensor<f32>) -> tensor<f32>
  %quarter = "tf.RealDiv"(%first, %four) : (tensor<2x3xf32>, tensor<f32>) -> tensor<2x3xf32>
  %total = "tf.Add"(%quarter, %second) : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  func.return %total : tensor<2x3xf32>
}

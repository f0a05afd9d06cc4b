// FILE: tensorflow/transforms/canonicalize.td
// RULE: TruncateDivWithSqrtDivisor
func.func @main(%x: tensor<3xf32>, %y: tensor<3xf32>) -> tensor<3xf32> {
  %r = "tf.Sqrt"(%y) : (tensor<3xf32>) -> tensor<3xf32>
  %q = "tf.TruncateDiv"(%x, %r) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  return %q : tensor<3xf32>
}

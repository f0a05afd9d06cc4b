// FILE: tensorflow/transforms/canonicalize.td
// RULE: SquareOfSub
func.func @main(%x: tensor<2xcomplex<f32>>, %y: tensor<2xcomplex<f32>>) -> tensor<2xcomplex<f32>> {
  %d = "tf.Sub"(%x, %y) : (tensor<2xcomplex<f32>>, tensor<2xcomplex<f32>>) -> tensor<2xcomplex<f32>>
  %q = "tf.Square"(%d) : (tensor<2xcomplex<f32>>) -> tensor<2xcomplex<f32>>
  return %q : tensor<2xcomplex<f32>>
}

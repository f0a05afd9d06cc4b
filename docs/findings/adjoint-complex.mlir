// FILE: tensorflow/transforms/canonicalize.td
// RULE: BatchMatMulV2ToMatMul
func.func @main(%x: tensor<2x2xcomplex<f32>>, %y: tensor<2x2xcomplex<f32>>) -> tensor<2x2xcomplex<f32>> {
  %p = "tf.BatchMatMulV2"(%x, %y) {adj_x = true, adj_y = false} : (tensor<2x2xcomplex<f32>>, tensor<2x2xcomplex<f32>>) -> tensor<2x2xcomplex<f32>>
  return %p : tensor<2x2xcomplex<f32>>
}

// DEMO: Two clusters grow around a MatMul; ask why %residual does not join the first.
// ARGS: --rules xla-cluster
func.func @main(%x: tensor<32x64xf32>, %weights: tensor<64x64xf32>) -> tensor<32x64xf32> {
  %axis = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %squares = "tf.Square"(%x) : (tensor<32x64xf32>) -> tensor<32x64xf32>
  %mean = "tf.Mean"(%squares, %axis) {keep_dims = true} : (tensor<32x64xf32>, tensor<i32>) -> tensor<32x1xf32>
  %scale = "tf.Rsqrt"(%mean) : (tensor<32x1xf32>) -> tensor<32x1xf32>
  %normal = "tf.Mul"(%x, %scale) : (tensor<32x64xf32>, tensor<32x1xf32>) -> tensor<32x64xf32>
  %hidden = "tf.MatMul"(%normal, %weights) : (tensor<32x64xf32>, tensor<64x64xf32>) -> tensor<32x64xf32>
  %gate = "tf.Sigmoid"(%hidden) : (tensor<32x64xf32>) -> tensor<32x64xf32>
  %swish = "tf.Mul"(%hidden, %gate) : (tensor<32x64xf32>, tensor<32x64xf32>) -> tensor<32x64xf32>
  %residual = "tf.AddV2"(%swish, %normal) : (tensor<32x64xf32>, tensor<32x64xf32>) -> tensor<32x64xf32>
  %bounded = "tf.Tanh"(%residual) : (tensor<32x64xf32>) -> tensor<32x64xf32>
  %y = "tf.Relu"(%bounded) : (tensor<32x64xf32>) -> tensor<32x64xf32>
  return %y : tensor<32x64xf32>
}

// DEMO: A row norm that is written out in five ops becomes one l2_normalization.
// ARGS: --rules l2-normalize
func.func @main(%x: tensor<2x8xf32>) -> tensor<2x8xf32> {
  %axis = "arith.constant"() {value = dense<-1> : tensor<i32>} : () -> tensor<i32>
  %epsilon = "arith.constant"() {value = dense<1.0e-12> : tensor<f32>} : () -> tensor<f32>
  %squares = "tfl.square"(%x) : (tensor<2x8xf32>) -> tensor<2x8xf32>
  %total = "tfl.sum"(%squares, %axis) {keep_dims = true} : (tensor<2x8xf32>, tensor<i32>) -> tensor<2x1xf32>
  %floored = "tfl.maximum"(%total, %epsilon) : (tensor<2x1xf32>, tensor<f32>) -> tensor<2x1xf32>
  %scale = "tfl.rsqrt"(%floored) : (tensor<2x1xf32>) -> tensor<2x1xf32>
  %unit = "tfl.mul"(%x, %scale) {fused_activation_function = "NONE"} : (tensor<2x8xf32>, tensor<2x1xf32>) -> tensor<2x8xf32>
  func.return %unit : tensor<2x8xf32>
}

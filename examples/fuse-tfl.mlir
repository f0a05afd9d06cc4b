// DEMO: A multiply, an add and a relu6 disappear into a convolution, and a hard-swish is recognised.
// ARGS: --rules fuse-tfl
func.func @main(%image: tensor<1x8x8x3xf32>) -> tensor<1x8x8x2xf32> {
  %weights = "arith.constant"() {value = dense<[[[[0.5, 0.25, -0.75]]], [[[-1.0, 2.0, 1.5]]]]> : tensor<2x1x1x3xf32>} : () -> tensor<2x1x1x3xf32>
  %bias = "arith.constant"() {value = dense<0.0> : tensor<2xf32>} : () -> tensor<2xf32>
  %scale = "arith.constant"() {value = dense<[1.5, 0.5]> : tensor<2xf32>} : () -> tensor<2xf32>
  %offset = "arith.constant"() {value = dense<[0.25, -1.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %three = "arith.constant"() {value = dense<3.0> : tensor<f32>} : () -> tensor<f32>
  %sixth = "arith.constant"() {value = dense<0.166666672> : tensor<f32>} : () -> tensor<f32>
  %conv = "tfl.conv_2d"(%image, %weights, %bias) {dilation_h_factor = 1 : i32, dilation_w_factor = 1 : i32, fused_activation_function = "NONE", padding = "SAME", stride_h = 1 : i32, stride_w = 1 : i32} : (tensor<1x8x8x3xf32>, tensor<2x1x1x3xf32>, tensor<2xf32>) -> tensor<1x8x8x2xf32>
  %scaled = "tfl.mul"(%conv, %scale) {fused_activation_function = "NONE"} : (tensor<1x8x8x2xf32>, tensor<2xf32>) -> tensor<1x8x8x2xf32>
  %shifted = "tfl.add"(%scaled, %offset) {fused_activation_function = "NONE"} : (tensor<1x8x8x2xf32>, tensor<2xf32>) -> tensor<1x8x8x2xf32>
  %x = "tfl.relu6"(%shifted) : (tensor<1x8x8x2xf32>) -> tensor<1x8x8x2xf32>
  %raised = "tfl.add"(%x, %three) {fused_activation_function = "NONE"} : (tensor<1x8x8x2xf32>, tensor<f32>) -> tensor<1x8x8x2xf32>
  %gate = "tfl.relu6"(%raised) : (tensor<1x8x8x2xf32>) -> tensor<1x8x8x2xf32>
  %gated = "tfl.mul"(%x, %gate) {fused_activation_function = "NONE"} : (tensor<1x8x8x2xf32>, tensor<1x8x8x2xf32>) -> tensor<1x8x8x2xf32>
  %swish = "tfl.mul"(%gated, %sixth) {fused_activation_function = "NONE"} : (tensor<1x8x8x2xf32>, tensor<f32>) -> tensor<1x8x8x2xf32>
  func.return %swish : tensor<1x8x8x2xf32>
}

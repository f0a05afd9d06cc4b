// FILE: lite/transforms/prepare_patterns.td
// RULE: ReorderTransposeDequantQuantUsedByConv
func.func @main(%x: tensor<2x1x1x2xf32>, %w: tensor<1x1x1x1xf32>, %b: tensor<1xf32>) -> tensor<2x2x1x1xf32> {
  %q = "tfl.quantize"(%x) {qtype = tensor<2x1x1x2x!quant.uniform<i8:f32:3, {0.01, 0.5}>>} : (tensor<2x1x1x2xf32>) -> tensor<2x1x1x2x!quant.uniform<i8:f32:3, {0.01, 0.5}>>
  %d = "tfl.dequantize"(%q) : (tensor<2x1x1x2x!quant.uniform<i8:f32:3, {0.01, 0.5}>>) -> tensor<2x1x1x2xf32>
  %p = "tf.Const"() {value = dense<[0, 3, 1, 2]> : tensor<4xi32>} : () -> tensor<4xi32>
  %t = "tf.Transpose"(%d, %p) : (tensor<2x1x1x2xf32>, tensor<4xi32>) -> tensor<2x2x1x1xf32>
  %y = "tfl.conv_2d"(%t, %w, %b) {dilation_h_factor = 1 : i32, dilation_w_factor = 1 : i32, fused_activation_function = "NONE", padding = "VALID", stride_h = 1 : i32, stride_w = 1 : i32} : (tensor<2x2x1x1xf32>, tensor<1x1x1x1xf32>, tensor<1xf32>) -> tensor<2x2x1x1xf32>
  return %y : tensor<2x2x1x1xf32>
}

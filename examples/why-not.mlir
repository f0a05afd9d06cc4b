// DEMO: One hard swish is fused and one is not: select the last mul and press w to see why.
// ARGS: --rules hard_swish.py

func.func @main(%x: tensor<1x16xf32>) -> tensor<1x16xf32> {
  %three = arith.constant dense<3.0> : tensor<f32>
  %sixth = arith.constant dense<0.166666672> : tensor<f32>
  %rounded = arith.constant dense<0.16667> : tensor<f32>
  %gate1 = "tfl.add"(%x, %three) {fused_activation_function = "RELU6"} : (tensor<1x16xf32>, tensor<f32>) -> tensor<1x16xf32> loc("first/relu6")
  %gated1 = "tfl.mul"(%x, %gate1) {fused_activation_function = "NONE"} : (tensor<1x16xf32>, tensor<1x16xf32>) -> tensor<1x16xf32> loc("first/mul")
  %swish1 = "tfl.mul"(%gated1, %sixth) {fused_activation_function = "NONE"} : (tensor<1x16xf32>, tensor<f32>) -> tensor<1x16xf32> loc("first/scale")
  %gate2 = "tfl.add"(%swish1, %three) {fused_activation_function = "RELU6"} : (tensor<1x16xf32>, tensor<f32>) -> tensor<1x16xf32> loc("second/relu6")
  %gated2 = "tfl.mul"(%swish1, %gate2) {fused_activation_function = "NONE"} : (tensor<1x16xf32>, tensor<1x16xf32>) -> tensor<1x16xf32> loc("second/mul")
  %swish2 = "tfl.mul"(%gated2, %rounded) {fused_activation_function = "NONE"} : (tensor<1x16xf32>, tensor<f32>) -> tensor<1x16xf32> loc("second/scale")
  return %swish2 : tensor<1x16xf32>
}

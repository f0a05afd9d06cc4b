// FILE: lite/transforms/optimize_patterns.td
// RULE: FuseOneHotAndCastToFloat
func.func @main(%i: tensor<2xi32>) -> tensor<2x3xf32> {
  %depth = arith.constant dense<3> : tensor<i32>
  %on = arith.constant dense<1> : tensor<i32>
  %off = arith.constant dense<-1> : tensor<i32>
  %h = "tfl.one_hot"(%i, %depth, %on, %off) {axis = -1 : i32} : (tensor<2xi32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<2x3xi32>
  %y = "tfl.cast"(%h) : (tensor<2x3xi32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

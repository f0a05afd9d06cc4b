// FILE: lite/transforms/optimize_patterns.td
// RULE: MoveBinaryOpBeforeReshapeTFL_DivOp
func.func @main(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>) -> tensor<?xf32> {
  %flat = arith.constant dense<-1> : tensor<1xi32>
  %u = "tfl.reshape"(%a, %flat) : (tensor<?x?xf32>, tensor<1xi32>) -> tensor<?xf32>
  %v = "tfl.reshape"(%b, %flat) : (tensor<?x?xf32>, tensor<1xi32>) -> tensor<?xf32>
  %y = "tfl.div"(%u, %v) {fused_activation_function = "NONE"} : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}

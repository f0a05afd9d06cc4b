"builtin.module"() ({
  "func.func"() <{function_type = (tensor<2xf32>, tensor<f32>) -> (), sym_name = "main"}> ({
  ^bb0(%arg0: tensor<2xf32>, %arg1: tensor<f32>):
    %0 = "tfl.add"(%arg0, %arg0) <{fused_activation_function = "NONE"}> : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
    %1 = "tfl.mul"(%arg0, %arg1) <{fused_activation_function = "RELU"}> : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
    %2 = "tfl.less"(%arg0, %arg0) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xi1>
    %3:2 = "tfl.control_node"() ({
      %6 = "tfl.neg"(%arg0) : (tensor<2xf32>) -> tensor<2xf32>
      "tfl.yield"(%6) : (tensor<2xf32>) -> ()
    }) : () -> (tensor<2xf32>, !tfl.control)
    %4:2 = "tfl.control_node"(%3#1) ({
      %5 = "tfl.neg"(%3#0) : (tensor<2xf32>) -> tensor<2xf32>
      "tfl.yield"(%5) : (tensor<2xf32>) -> ()
    }) : (!tfl.control) -> (tensor<2xf32>, !tfl.control)
    "func.return"() : () -> ()
  }) : () -> ()
}) : () -> ()

"builtin.module"() ({
  "tosa.variable"() <{initial_value = dense<0> : tensor<2xi32>, sym_name = "count", type = i32, var_shape = dense<2> : tensor<1xindex>}> : () -> ()
  "tosa.variable"() <{sym_name = "blank", type = f32, var_shape = dense<[2, -1]> : tensor<2xindex>}> : () -> ()
  "func.func"() <{function_type = (tensor<1x4x4x2xf32>, tensor<3x1x1x2xf32>, tensor<3xf32>, tensor<2xi32>, tensor<i1>, tensor<1xi32>, tensor<1xi8>) -> (), sym_name = "main"}> ({
  ^bb0(%arg0: tensor<1x4x4x2xf32>, %arg1: tensor<3x1x1x2xf32>, %arg2: tensor<3xf32>, %arg3: tensor<2xi32>, %arg4: tensor<i1>, %arg5: tensor<1xi32>, %arg6: tensor<1xi8>):
    %0 = "tosa.const"() <{values = dense<0.000000e+00> : tensor<1xf32>}> : () -> tensor<1xf32>
    %1 = "tosa.conv2d"(%arg0, %arg1, %arg2, %0, %0) <{acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}> : (tensor<1x4x4x2xf32>, tensor<3x1x1x2xf32>, tensor<3xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x4x3xf32>
    %2 = "tosa.clamp"(%arg2) <{max_val = 6.000000e+00 : f32, min_val = 0.000000e+00 : f32, nan_mode = #tosa.nan_mode<PROPAGATE>}> : (tensor<3xf32>) -> tensor<3xf32>
    %3 = "tosa.maximum"(%arg2, %2) <{nan_mode = #tosa.nan_mode<IGNORE>}> : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %4 = "tosa.const_shape"() <{values = dense<[2, 1, 2, 1]> : tensor<4xindex>}> : () -> !tosa.shape<4>
    %5 = "tosa.const_shape"() <{values = dense<0> : tensor<2xindex>}> : () -> !tosa.shape<2>
    %6 = "tosa.resize"(%arg0, %4, %5, %5) <{mode = #tosa.resize_mode<BILINEAR>}> : (tensor<1x4x4x2xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x7x7x2xf32>
    %7 = "tosa.rescale"(%arg3, %arg5, %arg6, %arg5, %arg6) <{input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = #tosa.rounding_mode<DOUBLE_ROUND>, scale32 = true}> : (tensor<2xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<2xi8>
    %8 = "tosa.cond_if"(%arg4, %arg2) ({
    ^bb0(%arg10: tensor<3xf32>):
      "tosa.yield"(%arg10) : (tensor<3xf32>) -> ()
    }, {
    ^bb0(%arg9: tensor<3xf32>):
      "tosa.yield"(%arg9) : (tensor<3xf32>) -> ()
    }) : (tensor<i1>, tensor<3xf32>) -> tensor<3xf32>
    %9 = "tosa.cond_if"(%arg4) ({
      "tosa.yield"(%arg2) : (tensor<3xf32>) -> ()
    }, {
      "tosa.yield"(%2) : (tensor<3xf32>) -> ()
    }) : (tensor<i1>) -> tensor<3xf32>
    %10 = "tosa.while_loop"(%arg4) ({
    ^bb0(%arg8: tensor<i1>):
      "tosa.yield"(%arg8) : (tensor<i1>) -> ()
    }, {
    ^bb0(%arg7: tensor<i1>):
      %12 = "tosa.logical_not"(%arg7) : (tensor<i1>) -> tensor<i1>
      "tosa.yield"(%12) : (tensor<i1>) -> ()
    }) : (tensor<i1>) -> tensor<i1>
    %11 = "tosa.variable_read"() <{name = "count"}> : () -> tensor<2xi32>
    "tosa.variable_write"(%arg3) <{name = "count"}> : (tensor<2xi32>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
}) : () -> ()


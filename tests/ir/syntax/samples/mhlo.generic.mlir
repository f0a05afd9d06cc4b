"builtin.module"() ({
  "func.func"() <{function_type = (tensor<f32>) -> tensor<f32>, sym_name = "same", sym_visibility = "private"}> ({
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x3xf32>, tensor<f32>, tensor<i32>, tensor<2x2x2xf32>) -> (), sym_name = "main"}> ({
  ^bb0(%arg0: tensor<2x3xf32>, %arg1: tensor<f32>, %arg2: tensor<i32>, %arg3: tensor<2x2x2xf32>):
    %0 = "mhlo.add"(%arg0, %arg0) : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
    %1 = "mhlo.multiply"(%arg0, %arg0) : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<?x3xf32>
    %2 = "mhlo.convert"(%arg0) : (tensor<2x3xf32>) -> tensor<2x3xi32>
    %3 = "mhlo.compare"(%arg0, %arg0) <{compare_type = #mhlo<comparison_type FLOAT>, comparison_direction = #mhlo<comparison_direction GE>}> : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xi1>
    %4 = "mhlo.compare"(%arg0, %arg0) <{comparison_direction = #mhlo<comparison_direction EQ>}> : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xi1>
    %5 = "mhlo.select"(%3, %arg0, %arg0) : (tensor<2x3xi1>, tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
    %6 = "mhlo.clamp"(%arg1, %arg0, %arg1) : (tensor<f32>, tensor<2x3xf32>, tensor<f32>) -> tensor<2x3xf32>
    %7 = "mhlo.complex"(%arg0, %arg0) : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xcomplex<f32>>
    %8 = "mhlo.constant"() <{value = dense<[1, 2]> : tensor<2xi32>}> : () -> tensor<2xi32>
    %9 = "mhlo.tuple"(%arg0, %arg1) : (tensor<2x3xf32>, tensor<f32>) -> tuple<tensor<2x3xf32>, tensor<f32>>
    %10 = "mhlo.get_tuple_element"(%9) <{index = 1 : i32}> : (tuple<tensor<2x3xf32>, tensor<f32>>) -> tensor<f32>
    %11 = "mhlo.create_token"() : () -> !mhlo.token
    %12 = "mhlo.after_all"(%11, %11) : (!mhlo.token, !mhlo.token) -> !mhlo.token
    %13:2 = "mhlo.optimization_barrier"(%arg0, %arg1) : (tensor<2x3xf32>, tensor<f32>) -> (tensor<2x3xf32>, tensor<f32>)
    "mhlo.optimization_barrier"() : () -> ()
    %14 = "mhlo.reduce_precision"(%arg0) <{exponent_bits = 5 : i32, mantissa_bits = 10 : i32}> : (tensor<2x3xf32>) -> tensor<2x3xf32>
    %15 = "mhlo.custom_call"(%arg0) <{call_target_name = "target", has_side_effect = true}> {note} : (tensor<2x3xf32>) -> tensor<2x3xf32>
    %16 = "mhlo.composite"(%arg1) <{decomposition = @same, name = "my.op", version = 1 : i32}> : (tensor<f32>) -> tensor<f32>
    %17 = "mhlo.convolution"(%arg3, %arg3) <{batch_group_count = 1 : i64, dimension_numbers = #mhlo.conv<[b, 0, f]x[0, i, o]->[b, 0, f]>, feature_group_count = 1 : i64, lhs_dilation = dense<1> : tensor<1xi64>, padding = dense<[[0, 1]]> : tensor<1x2xi64>, rhs_dilation = dense<1> : tensor<1xi64>, window_reversal = dense<true> : tensor<1xi1>, window_strides = dense<1> : tensor<1xi64>}> : (tensor<2x2x2xf32>, tensor<2x2x2xf32>) -> tensor<2x2x2xf32>
    %18 = "mhlo.reduce"(%arg0, %arg1) <{dimensions = dense<1> : tensor<1xi64>}> ({
    ^bb0(%arg10: tensor<f32>, %arg11: tensor<f32>):
      %26 = "mhlo.maximum"(%arg10, %arg11) : (tensor<f32>, tensor<f32>) -> tensor<f32>
      "mhlo.return"(%26) : (tensor<f32>) -> ()
    }) : (tensor<2x3xf32>, tensor<f32>) -> tensor<2xf32>
    %19:2 = "mhlo.reduce"(%arg0, %2, %arg1, %arg2) <{dimensions = dense<[0, 1]> : tensor<2xi64>}> ({
    ^bb0(%arg6: tensor<f32>, %arg7: tensor<i32>, %arg8: tensor<f32>, %arg9: tensor<i32>):
      "mhlo.return"(%arg8, %arg7) : (tensor<f32>, tensor<i32>) -> ()
    }) : (tensor<2x3xf32>, tensor<2x3xi32>, tensor<f32>, tensor<i32>) -> (tensor<f32>, tensor<i32>)
    %20 = "mhlo.while"(%arg2) ({
    ^bb0(%arg5: tensor<i32>):
      %25 = "mhlo.compare"(%arg5, %arg2) <{comparison_direction = #mhlo<comparison_direction LT>}> : (tensor<i32>, tensor<i32>) -> tensor<i1>
      "mhlo.return"(%25) : (tensor<i1>) -> ()
    }, {
    ^bb0(%arg4: tensor<i32>):
      "mhlo.return"(%arg4) : (tensor<i32>) -> ()
    }) {note} : (tensor<i32>) -> tensor<i32>
    %21 = "mhlo.reshape"(%arg0) : (tensor<2x3xf32>) -> tensor<6xf32>
    %22 = "mhlo.dynamic_update_slice"(%arg0, %arg0, %arg2, %arg2) : (tensor<2x3xf32>, tensor<2x3xf32>, tensor<i32>, tensor<i32>) -> tensor<2x3xf32>
    %23 = "mhlo.erf"(%arg0) : (tensor<2x3xf32>) -> tensor<2x3xf32>
    %24:2 = "mhlo.topk"(%arg0) <{k = 1 : i64, largest = false}> : (tensor<2x3xf32>) -> (tensor<2x1xf32>, tensor<2x1xi32>)
    "func.return"() : () -> ()
  }) : () -> ()
}) : () -> ()

"builtin.module"() ({
  "func.func"() <{function_type = (tensor<f32>, tensor<i1>, tensor<i32>) -> tensor<f32>, sym_name = "graph"}> ({
  ^bb0(%arg4: tensor<f32>, %arg5: tensor<i1>, %arg6: tensor<i32>):
    %2 = "tf_executor.graph"() ({
      %3:2 = "tf_executor.island"() ({
        %15 = "tf.Neg"(%arg4) : (tensor<f32>) -> tensor<f32>
        "tf_executor.yield"(%15) : (tensor<f32>) -> ()
      }) : () -> (tensor<f32>, !tf_executor.control)
      %4 = "tf_executor.island"(%3#1) ({
        "tf_executor.yield"() : () -> ()
      }) : (!tf_executor.control) -> !tf_executor.control
      %5:3 = "tf_executor.NextIteration.Source"() : () -> (tensor<f32>, !tf_executor.token, !tf_executor.control)
      %6:2 = "tf_executor.Enter"(%arg4) <{frame_name = "loop", is_constant = false, parallel_iterations = 10 : i64}> : (tensor<f32>) -> (tensor<f32>, !tf_executor.control)
      %7:2 = "tf_executor.Enter"(%arg4, %4) <{frame_name = "loop", is_constant = true, parallel_iterations = 3 : i64}> {note} : (tensor<f32>, !tf_executor.control) -> (tensor<f32>, !tf_executor.control)
      %8:3 = "tf_executor.Merge"(%6#0, %5#0, %4) : (tensor<f32>, tensor<f32>, !tf_executor.control) -> (tensor<f32>, tensor<i32>, !tf_executor.control)
      %9:3 = "tf_executor.Merge"(%arg4, %arg4, %arg4) : (tensor<f32>, tensor<f32>, tensor<f32>) -> (tensor<f32>, tensor<i32>, !tf_executor.control)
      %10:2 = "tf_executor.LoopCond"(%arg5) : (tensor<i1>) -> (tensor<i1>, !tf_executor.control)
      %11:3 = "tf_executor.Switch"(%8#0, %10#0) : (tensor<f32>, tensor<i1>) -> (tensor<f32>, tensor<f32>, !tf_executor.control)
      %12:3 = "tf_executor._SwitchN"(%arg4, %arg6, %4) <{num_outs = 2 : i64}> : (tensor<f32>, tensor<i32>, !tf_executor.control) -> (tensor<f32>, tensor<f32>, !tf_executor.control)
      %13 = "tf_executor.ControlTrigger"(%4, %11#2) : (!tf_executor.control, !tf_executor.control) -> !tf_executor.control
      "tf_executor.NextIteration.Sink"(%5#1, %11#1, %13) : (!tf_executor.token, tensor<f32>, !tf_executor.control) -> ()
      %14:2 = "tf_executor.Exit"(%11#0) : (tensor<f32>) -> (tensor<f32>, !tf_executor.control)
      "tf_executor.fetch"(%14#0, %13) : (tensor<f32>, !tf_executor.control) -> ()
    }) : () -> tensor<f32>
    "func.return"(%2) : (tensor<f32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<f32>, tensor<i32>) -> (), sym_name = "devices"}> ({
  ^bb0(%arg0: tensor<f32>, %arg1: tensor<i32>):
    %0:4 = "tf_device.replicate"(%arg0, %arg0, %arg1) <{n = 2 : i32, operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg2: tensor<f32>, %arg3: tensor<i32>):
      "tf_device.return"(%arg2, %arg3) : (tensor<f32>, tensor<i32>) -> ()
    }) : (tensor<f32>, tensor<f32>, tensor<i32>) -> (tensor<f32>, tensor<f32>, tensor<i32>, tensor<i32>)
    "tf_device.send"(%arg0) <{dst_host = "there", key = "key"}> : (tensor<f32>) -> ()
    %1 = "tf_device.receive"() <{key = "key", src_host = "here"}> : () -> tensor<f32>
    "tf_device.remote_run"(%arg0, %arg1) <{callee = @devices, host = "there"}> : (tensor<f32>, tensor<i32>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
}) : () -> ()

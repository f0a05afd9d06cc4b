func.func @graph(%x: tensor<f32>, %p: tensor<i1>, %i: tensor<i32>) -> tensor<f32> {
  %0 = tf_executor.graph {
    %1:2 = tf_executor.island wraps "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32>
    %2 = tf_executor.island(%1#1) {
      tf_executor.yield
    }
    %3:3 = tf_executor.NextIteration.Source : tensor<f32>
    %4:2 = tf_executor.Enter %x frame "loop" : tensor<f32>
    %5:2 = tf_executor.Enter %x, %2 frame "loop" parallel_iterations 3 constant : tensor<f32> {note}
    %6:3 = tf_executor.Merge %4#0, %3#0, %2 : tensor<f32>
    %7:3 = tf_executor.Merge %x, %x, %x : (tensor<f32>, tensor<f32>, tensor<f32>) -> (tensor<f32>, tensor<i32>, !tf_executor.control)
    %8:2 = tf_executor.LoopCond %p : tensor<i1>
    %9:3 = tf_executor.Switch %6#0, %8#0 : tensor<f32>
    %10:3 = tf_executor._SwitchN %x, %i of 2 (%2) : tensor<f32>
    %11 = tf_executor.ControlTrigger %2, %9#2
    tf_executor.NextIteration.Sink[%3#1] %9#1, %11 : tensor<f32>
    %12:2 = tf_executor.Exit %9#0 : tensor<f32>
    tf_executor.fetch %12#0, %11 : tensor<f32>, !tf_executor.control
  }
  return %0 : tensor<f32>
}
func.func @devices(%x: tensor<f32>, %i: tensor<i32>) {
  %0:4 = tf_device.replicate([%x, %x] as %each: tensor<f32>, %i as %all: tensor<i32>) {n = 2 : i32} {
    tf_device.return %each, %all : tensor<f32>, tensor<i32>
  }
  tf_device.send %x "key" "there" : tensor<f32>
  %1 = tf_device.receive "key" "here" : tensor<f32>
  tf_device.remote_run "there" @devices(%x, %i) : (tensor<f32>, tensor<i32>) -> ()
  return
}

// FILE: tensorflow/transforms/decompose_resource_ops.td
// RULE: DecomposeResourceApplyFtrlV2
func.func @main(%var: tensor<!tf_type.resource<tensor<1xf32>>>, %accum: tensor<!tf_type.resource<tensor<1xf32>>>, %linear: tensor<!tf_type.resource<tensor<1xf32>>>, %grad: tensor<1xf32>) {
  %0 = "tf.Const"() {value = dense<5.000000e-01> : tensor<f32>} : () -> tensor<f32>
  %1 = "tf.Const"() {value = dense<5.000000e-01> : tensor<f32>} : () -> tensor<f32>
  %2 = "tf.Const"() {value = dense<5.000000e-01> : tensor<f32>} : () -> tensor<f32>
  %3 = "tf.Const"() {value = dense<5.000000e-01> : tensor<f32>} : () -> tensor<f32>
  %4 = "tf.Const"() {value = dense<-5.000000e-01> : tensor<f32>} : () -> tensor<f32>
  "tf.ResourceApplyFtrlV2"(%var, %accum, %linear, %grad, %0, %1, %2, %3, %4) {multiply_linear_by_lr = false, use_locking = false} : (tensor<!tf_type.resource<tensor<1xf32>>>, tensor<!tf_type.resource<tensor<1xf32>>>, tensor<!tf_type.resource<tensor<1xf32>>>, tensor<1xf32>, tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>) -> ()
  return
}

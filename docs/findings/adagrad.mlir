// FILE: tensorflow/transforms/decompose_resource_ops.td
// RULE: DecomposeResourceApplyAdagrad
func.func @main(%var_resource: tensor<!tf_type.resource<tensor<1xf32>>>, %accum_resource: tensor<!tf_type.resource<tensor<1xf32>>>, %grad: tensor<1xf32>) {
  %0 = "tf.Const"() {value = dense<5.000000e-01> : tensor<f32>} : () -> tensor<f32>
  "tf.ResourceApplyAdagrad"(%var_resource, %accum_resource, %0, %grad) {update_slots = false, use_locking = false} : (tensor<!tf_type.resource<tensor<1xf32>>>, tensor<!tf_type.resource<tensor<1xf32>>>, tensor<f32>, tensor<1xf32>) -> ()
  return
}

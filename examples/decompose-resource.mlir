// DEMO: An embedding lookup and an Adagrad update become plain reads, arithmetic and assignments.
// ARGS: --rules decompose-resource
func.func @main(%table: tensor<!tf_type.resource<tensor<6x4xf32>>>, %accum: tensor<!tf_type.resource<tensor<6x4xf32>>>, %ids: tensor<3xi32>, %grad: tensor<6x4xf32>) -> tensor<3x4xf32> {
  %lr = "tf.Const"() {value = dense<0.1> : tensor<f32>} : () -> tensor<f32>
  %rows = "tf.ResourceGather"(%table, %ids) {batch_dims = 0 : i64} : (tensor<!tf_type.resource<tensor<6x4xf32>>>, tensor<3xi32>) -> tensor<3x4xf32>
  "tf.ResourceApplyAdagrad"(%table, %accum, %lr, %grad) {update_slots = true, use_locking = false} : (tensor<!tf_type.resource<tensor<6x4xf32>>>, tensor<!tf_type.resource<tensor<6x4xf32>>>, tensor<f32>, tensor<6x4xf32>) -> ()
  return %rows : tensor<3x4xf32>
}

// FILE: tensorflow/transforms/decompose_resource_ops.td
// RULE: DecomposeResourceScatterAdd
func.func @main(%v: tensor<!tf_type.resource<tensor<3xf32>>>, %i: tensor<2xi32>, %u: tensor<f32>) {
  "tf.ResourceScatterAdd"(%v, %i, %u) : (tensor<!tf_type.resource<tensor<3xf32>>>, tensor<2xi32>, tensor<f32>) -> ()
  return
}

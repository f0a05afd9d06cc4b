// as given: ["strip_identity", "sub_as_add", "broken (rolled back)", "by_hand"]
#loc1 = loc("model.py":4:2)
func.func @main(%a: tensor<4xf32>, %b: tensor<4xf32>, %p: i1) -> tensor<4xf32> {
  %7 = "tf.Neg"(%b) {device = "cpu"} : (tensor<4xf32>) -> tensor<?xf32>
  %5 = "tf.AddV2"(%a, %7) : (tensor<4xf32>, tensor<?xf32>) -> tensor<4xf32>
  %2 = "tf.Relu"(%5) : (tensor<4xf32>) -> tensor<4xf32>
  %3 = toy.scale %2 by 2 {
    toy.end
  } : tensor<4xf32> -> tensor<4xf32>
  cf.cond_br %p, ^right, ^left
^left:
  return %3 : tensor<4xf32>
^right:
  return %b : tensor<4xf32>
^bb3(%6: f32):
  "func.return"(%a) : (tensor<4xf32>) -> ()
}
func.func @terms(%x: tensor<?xf32>, %z: tensor<f32>) {
  %s = stablehlo.reduce(%x init: %z) applies stablehlo.add across dimensions = [0] : (tensor<?xf32>, tensor<f32>) -> tensor<f32>
  "toy.terms"(%s) <{a}> {b = true, c = 1 : i8, d = 0x7F800000 : f32, e = "\C3\A9", f = tuple<complex<f32>, !tf_type.resource<tensor<*xf32>>, !toy.t>, g = @main, h = [1, {i = array<f32: 5.000000e-01>}], j = #toy.attr<1>, k = dense<[1, 2]> : tensor<2xi32>, l = sparse<[[0]], [1]> : tensor<2xi32>, m = dense_resource<blob> : tensor<1xi32>} : (tensor<f32>) -> ()
  return
}
{-# dialect_resources: { builtin: { blob: "0x0400000007000000" } } #-}

// -----
// skip sub_as_add after step 1: ["strip_identity", "broken (rolled back)"]
#loc1 = loc("model.py":4:2)
func.func @main(%a: tensor<4xf32>, %b: tensor<4xf32>, %p: i1) -> tensor<4xf32> {
  %1 = "tf.Sub"(%a, %b) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %2 = "tf.Relu"(%1) : (tensor<4xf32>) -> tensor<4xf32>
  %3 = toy.scale %2 by 2 {
    toy.end
  } : tensor<4xf32> -> tensor<4xf32>
  cf.cond_br %p, ^left, ^right
^left:
  return %3 : tensor<4xf32>
^right:
  return %b : tensor<4xf32>
}
func.func @terms(%x: tensor<?xf32>, %z: tensor<f32>) {
  %s = stablehlo.reduce(%x init: %z) applies stablehlo.add across dimensions = [0] : (tensor<?xf32>, tensor<f32>) -> tensor<f32>
  "toy.terms"(%s) <{a}> {b = true, c = 1 : i8, d = 0x7F800000 : f32, e = "\C3\A9", f = tuple<complex<f32>, !tf_type.resource<tensor<*xf32>>, !toy.t>, g = @main, h = [1, {i = array<f32: 5.000000e-01>}], j = #toy.attr<1>, k = dense<[1, 2]> : tensor<2xi32>, l = sparse<[[0]], [1]> : tensor<2xi32>, m = dense_resource<blob> : tensor<1xi32>} : (tensor<f32>) -> ()
  return
}
{-# dialect_resources: { builtin: { blob: "0x0400000007000000" } } #-}

// -----
// run after.mlir after step 1: ["strip_identity", "after.mlir"]
#loc1 = loc("model.py":4:2)
func.func @main(%a: tensor<4xf32>, %b: tensor<4xf32>, %p: i1) -> tensor<4xf32> {
  %1 = "tf.Sub"(%a, %b) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %4 = "tf.Abs"(%1) : (tensor<4xf32>) -> tensor<4xf32>
  %3 = toy.scale %4 by 2 {
    toy.end
  } : tensor<4xf32> -> tensor<4xf32>
  cf.cond_br %p, ^left, ^right
^left:
  return %3 : tensor<4xf32>
^right:
  return %b : tensor<4xf32>
}
func.func @terms(%x: tensor<?xf32>, %z: tensor<f32>) {
  %s = stablehlo.reduce(%x init: %z) applies stablehlo.add across dimensions = [0] : (tensor<?xf32>, tensor<f32>) -> tensor<f32>
  "toy.terms"(%s) <{a}> {b = true, c = 1 : i8, d = 0x7F800000 : f32, e = "\C3\A9", f = tuple<complex<f32>, !tf_type.resource<tensor<*xf32>>, !toy.t>, g = @main, h = [1, {i = array<f32: 5.000000e-01>}], j = #toy.attr<1>, k = dense<[1, 2]> : tensor<2xi32>, l = sparse<[[0]], [1]> : tensor<2xi32>, m = dense_resource<blob> : tensor<1xi32>} : (tensor<f32>) -> ()
  return
}
{-# dialect_resources: { builtin: { blob: "0x0400000007000000" } } #-}

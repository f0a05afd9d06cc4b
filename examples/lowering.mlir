// DEMO: A dense layer goes from tosa to loops. x goes to the pass whose loop ends a tile early.
// ARGS:
// What mlir-opt 22 printed, pass by pass. The bound of the tiled loop was changed from 6 to 4.

// -----// IR Dump Before TosaToLinalgNamed (tosa-to-linalg-named) //----- //
module {
  func.func @main(%arg0: tensor<1x6x4xf32>, %arg1: tensor<1x4x3xf32>, %arg2: tensor<1x1x3xf32>) -> tensor<1x6x3xf32> {
    %0 = "tosa.const"() <{values = dense<0.000000e+00> : tensor<1xf32>}> : () -> tensor<1xf32>
    %1 = tosa.matmul %arg0, %arg1, %0, %0 : (tensor<1x6x4xf32>, tensor<1x4x3xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x6x3xf32>
    %2 = tosa.add %1, %arg2 : (tensor<1x6x3xf32>, tensor<1x1x3xf32>) -> tensor<1x6x3xf32>
    %3 = tosa.clamp %2 {max_val = 6.000000e+00 : f32, min_val = 0.000000e+00 : f32} : (tensor<1x6x3xf32>) -> tensor<1x6x3xf32>
    return %3 : tensor<1x6x3xf32>
  }
}
// -----// IR Dump After TosaToLinalgNamed (tosa-to-linalg-named) //----- //
module {
  func.func @main(%arg0: tensor<1x6x4xf32>, %arg1: tensor<1x4x3xf32>, %arg2: tensor<1x1x3xf32>) -> tensor<1x6x3xf32> {
    %0 = "tosa.const"() <{values = dense<0.000000e+00> : tensor<1xf32>}> : () -> tensor<1xf32>
    %cst = arith.constant 0.000000e+00 : f32
    %1 = tensor.empty() : tensor<1x6x3xf32>
    %2 = linalg.fill ins(%cst : f32) outs(%1 : tensor<1x6x3xf32>) -> tensor<1x6x3xf32>
    %3 = linalg.batch_matmul ins(%arg0, %arg1 : tensor<1x6x4xf32>, tensor<1x4x3xf32>) outs(%2 : tensor<1x6x3xf32>) -> tensor<1x6x3xf32>
    %4 = tosa.add %3, %arg2 : (tensor<1x6x3xf32>, tensor<1x1x3xf32>) -> tensor<1x6x3xf32>
    %5 = tosa.clamp %4 {max_val = 6.000000e+00 : f32, min_val = 0.000000e+00 : f32} : (tensor<1x6x3xf32>) -> tensor<1x6x3xf32>
    return %5 : tensor<1x6x3xf32>
  }
}
// -----// IR Dump After TosaToLinalg (tosa-to-linalg) //----- //
module {
  func.func @main(%arg0: tensor<1x6x4xf32>, %arg1: tensor<1x4x3xf32>, %arg2: tensor<1x1x3xf32>) -> tensor<1x6x3xf32> {
    %0 = "tosa.const"() <{values = dense<0.000000e+00> : tensor<1xf32>}> : () -> tensor<1xf32>
    %cst = arith.constant 0.000000e+00 : f32
    %1 = tensor.empty() : tensor<1x6x3xf32>
    %2 = linalg.fill ins(%cst : f32) outs(%1 : tensor<1x6x3xf32>) -> tensor<1x6x3xf32>
    %3 = linalg.batch_matmul ins(%arg0, %arg1 : tensor<1x6x4xf32>, tensor<1x4x3xf32>) outs(%2 : tensor<1x6x3xf32>) -> tensor<1x6x3xf32>
    %4 = tensor.empty() : tensor<1x6x3xf32>
    %5 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d0, 0, d2)>, affine_map<(d0, d1, d2) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel"]} ins(%3, %arg2 : tensor<1x6x3xf32>, tensor<1x1x3xf32>) outs(%4 : tensor<1x6x3xf32>) {
    ^bb0(%in: f32, %in_0: f32, %out: f32):
      %8 = arith.addf %in, %in_0 : f32
      linalg.yield %8 : f32
    } -> tensor<1x6x3xf32>
    %6 = tensor.empty() : tensor<1x6x3xf32>
    %7 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel"]} ins(%5 : tensor<1x6x3xf32>) outs(%6 : tensor<1x6x3xf32>) {
    ^bb0(%in: f32, %out: f32):
      %cst_0 = arith.constant 0.000000e+00 : f32
      %cst_1 = arith.constant 6.000000e+00 : f32
      %8 = arith.minimumf %in, %cst_1 : f32
      %9 = arith.maximumf %8, %cst_0 : f32
      linalg.yield %9 : f32
    } -> tensor<1x6x3xf32>
    return %7 : tensor<1x6x3xf32>
  }
}
// -----// IR Dump After LinalgElementwiseOpFusionPass (linalg-fuse-elementwise-ops) //----- //
module {
  func.func @main(%arg0: tensor<1x6x4xf32>, %arg1: tensor<1x4x3xf32>, %arg2: tensor<1x1x3xf32>) -> tensor<1x6x3xf32> {
    %cst = arith.constant 6.000000e+00 : f32
    %cst_0 = arith.constant 0.000000e+00 : f32
    %0 = tensor.empty() : tensor<1x6x3xf32>
    %1 = linalg.fill ins(%cst_0 : f32) outs(%0 : tensor<1x6x3xf32>) -> tensor<1x6x3xf32>
    %2 = linalg.batch_matmul ins(%arg0, %arg1 : tensor<1x6x4xf32>, tensor<1x4x3xf32>) outs(%1 : tensor<1x6x3xf32>) -> tensor<1x6x3xf32>
    %3 = tensor.empty() : tensor<1x6x3xf32>
    %4 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d0, 0, d2)>, affine_map<(d0, d1, d2) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel"]} ins(%2, %arg2 : tensor<1x6x3xf32>, tensor<1x1x3xf32>) outs(%3 : tensor<1x6x3xf32>) {
    ^bb0(%in: f32, %in_1: f32, %out: f32):
      %5 = arith.addf %in, %in_1 : f32
      %6 = arith.minimumf %5, %cst : f32
      %7 = arith.maximumf %6, %cst_0 : f32
      linalg.yield %7 : f32
    } -> tensor<1x6x3xf32>
    return %4 : tensor<1x6x3xf32>
  }
}
// -----// IR Dump After InterpreterPass (transform-interpreter) //----- //
module {
  func.func @main(%arg0: tensor<1x6x4xf32>, %arg1: tensor<1x4x3xf32>, %arg2: tensor<1x1x3xf32>) -> tensor<1x6x3xf32> {
    %cst = arith.constant 6.000000e+00 : f32
    %cst_0 = arith.constant 0.000000e+00 : f32
    %0 = tensor.empty() : tensor<1x6x3xf32>
    %1 = linalg.fill ins(%cst_0 : f32) outs(%0 : tensor<1x6x3xf32>) -> tensor<1x6x3xf32>
    %c0 = arith.constant 0 : index
    %c4 = arith.constant 4 : index
    %c2 = arith.constant 2 : index
    %2 = scf.for %arg3 = %c0 to %c4 step %c2 iter_args(%arg4 = %1) -> (tensor<1x6x3xf32>) {
      %extracted_slice = tensor.extract_slice %arg0[0, %arg3, 0] [1, 2, 4] [1, 1, 1] : tensor<1x6x4xf32> to tensor<1x2x4xf32>
      %extracted_slice_1 = tensor.extract_slice %arg1[0, 0, 0] [1, 4, 3] [1, 1, 1] : tensor<1x4x3xf32> to tensor<1x4x3xf32>
      %extracted_slice_2 = tensor.extract_slice %arg4[0, %arg3, 0] [1, 2, 3] [1, 1, 1] : tensor<1x6x3xf32> to tensor<1x2x3xf32>
      %5 = linalg.batch_matmul ins(%extracted_slice, %extracted_slice_1 : tensor<1x2x4xf32>, tensor<1x4x3xf32>) outs(%extracted_slice_2 : tensor<1x2x3xf32>) -> tensor<1x2x3xf32>
      %inserted_slice = tensor.insert_slice %5 into %arg4[0, %arg3, 0] [1, 2, 3] [1, 1, 1] : tensor<1x2x3xf32> into tensor<1x6x3xf32>
      scf.yield %inserted_slice : tensor<1x6x3xf32>
    }
    %3 = tensor.empty() : tensor<1x6x3xf32>
    %4 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d0, 0, d2)>, affine_map<(d0, d1, d2) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel"]} ins(%2, %arg2 : tensor<1x6x3xf32>, tensor<1x1x3xf32>) outs(%3 : tensor<1x6x3xf32>) {
    ^bb0(%in: f32, %in_1: f32, %out: f32):
      %5 = arith.addf %in, %in_1 : f32
      %6 = arith.minimumf %5, %cst : f32
      %7 = arith.maximumf %6, %cst_0 : f32
      linalg.yield %7 : f32
    } -> tensor<1x6x3xf32>
    return %4 : tensor<1x6x3xf32>
  }
}
// -----// IR Dump After Canonicalizer (canonicalize) //----- //
module {
  func.func @main(%arg0: tensor<1x6x4xf32>, %arg1: tensor<1x4x3xf32>, %arg2: tensor<1x1x3xf32>) -> tensor<1x6x3xf32> {
    %c2 = arith.constant 2 : index
    %c4 = arith.constant 4 : index
    %c0 = arith.constant 0 : index
    %cst = arith.constant 6.000000e+00 : f32
    %cst_0 = arith.constant 0.000000e+00 : f32
    %0 = tensor.empty() : tensor<1x6x3xf32>
    %1 = linalg.fill ins(%cst_0 : f32) outs(%0 : tensor<1x6x3xf32>) -> tensor<1x6x3xf32>
    %2 = scf.for %arg3 = %c0 to %c4 step %c2 iter_args(%arg4 = %1) -> (tensor<1x6x3xf32>) {
      %extracted_slice = tensor.extract_slice %arg0[0, %arg3, 0] [1, 2, 4] [1, 1, 1] : tensor<1x6x4xf32> to tensor<1x2x4xf32>
      %extracted_slice_1 = tensor.extract_slice %arg4[0, %arg3, 0] [1, 2, 3] [1, 1, 1] : tensor<1x6x3xf32> to tensor<1x2x3xf32>
      %5 = linalg.batch_matmul ins(%extracted_slice, %arg1 : tensor<1x2x4xf32>, tensor<1x4x3xf32>) outs(%extracted_slice_1 : tensor<1x2x3xf32>) -> tensor<1x2x3xf32>
      %inserted_slice = tensor.insert_slice %5 into %arg4[0, %arg3, 0] [1, 2, 3] [1, 1, 1] : tensor<1x2x3xf32> into tensor<1x6x3xf32>
      scf.yield %inserted_slice : tensor<1x6x3xf32>
    }
    %3 = tensor.empty() : tensor<1x6x3xf32>
    %4 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d0, 0, d2)>, affine_map<(d0, d1, d2) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel"]} ins(%2, %arg2 : tensor<1x6x3xf32>, tensor<1x1x3xf32>) outs(%3 : tensor<1x6x3xf32>) {
    ^bb0(%in: f32, %in_1: f32, %out: f32):
      %5 = arith.addf %in, %in_1 : f32
      %6 = arith.minimumf %5, %cst : f32
      %7 = arith.maximumf %6, %cst_0 : f32
      linalg.yield %7 : f32
    } -> tensor<1x6x3xf32>
    return %4 : tensor<1x6x3xf32>
  }
}
// -----// IR Dump After OneShotBufferizePass (one-shot-bufferize) //----- //
module {
  func.func @main(%arg0: memref<1x6x4xf32>, %arg1: memref<1x4x3xf32>, %arg2: memref<1x1x3xf32>) -> memref<1x6x3xf32> {
    %c2 = arith.constant 2 : index
    %c4 = arith.constant 4 : index
    %c0 = arith.constant 0 : index
    %cst = arith.constant 6.000000e+00 : f32
    %cst_0 = arith.constant 0.000000e+00 : f32
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<1x6x3xf32>
    linalg.fill ins(%cst_0 : f32) outs(%alloc : memref<1x6x3xf32>)
    %0 = scf.for %arg3 = %c0 to %c4 step %c2 iter_args(%arg4 = %alloc) -> (memref<1x6x3xf32>) {
      %subview = memref.subview %arg0[0, %arg3, 0] [1, 2, 4] [1, 1, 1] : memref<1x6x4xf32> to memref<1x2x4xf32, strided<[24, 4, 1], offset: ?>>
      %subview_2 = memref.subview %arg4[0, %arg3, 0] [1, 2, 3] [1, 1, 1] : memref<1x6x3xf32> to memref<1x2x3xf32, strided<[18, 3, 1], offset: ?>>
      linalg.batch_matmul ins(%subview, %arg1 : memref<1x2x4xf32, strided<[24, 4, 1], offset: ?>>, memref<1x4x3xf32>) outs(%subview_2 : memref<1x2x3xf32, strided<[18, 3, 1], offset: ?>>)
      %subview_3 = memref.subview %arg4[0, %arg3, 0] [1, 2, 3] [1, 1, 1] : memref<1x6x3xf32> to memref<1x2x3xf32, strided<[18, 3, 1], offset: ?>>
      memref.copy %subview_2, %subview_3 : memref<1x2x3xf32, strided<[18, 3, 1], offset: ?>> to memref<1x2x3xf32, strided<[18, 3, 1], offset: ?>>
      scf.yield %arg4 : memref<1x6x3xf32>
    }
    %alloc_1 = memref.alloc() {alignment = 64 : i64} : memref<1x6x3xf32>
    linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d0, 0, d2)>, affine_map<(d0, d1, d2) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel"]} ins(%0, %arg2 : memref<1x6x3xf32>, memref<1x1x3xf32>) outs(%alloc_1 : memref<1x6x3xf32>) {
    ^bb0(%in: f32, %in_2: f32, %out: f32):
      %1 = arith.addf %in, %in_2 : f32
      %2 = arith.minimumf %1, %cst : f32
      %3 = arith.maximumf %2, %cst_0 : f32
      linalg.yield %3 : f32
    }
    return %alloc_1 : memref<1x6x3xf32>
  }
}
// -----// IR Dump After ConvertLinalgToLoopsPass (convert-linalg-to-loops) //----- //
module {
  func.func @main(%arg0: memref<1x6x4xf32>, %arg1: memref<1x4x3xf32>, %arg2: memref<1x1x3xf32>) -> memref<1x6x3xf32> {
    %c3 = arith.constant 3 : index
    %c6 = arith.constant 6 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c4 = arith.constant 4 : index
    %c0 = arith.constant 0 : index
    %cst = arith.constant 6.000000e+00 : f32
    %cst_0 = arith.constant 0.000000e+00 : f32
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<1x6x3xf32>
    scf.for %arg3 = %c0 to %c1 step %c1 {
      scf.for %arg4 = %c0 to %c6 step %c1 {
        scf.for %arg5 = %c0 to %c3 step %c1 {
          memref.store %cst_0, %alloc[%arg3, %arg4, %arg5] : memref<1x6x3xf32>
        }
      }
    }
    %0 = scf.for %arg3 = %c0 to %c4 step %c2 iter_args(%arg4 = %alloc) -> (memref<1x6x3xf32>) {
      %subview = memref.subview %arg0[0, %arg3, 0] [1, 2, 4] [1, 1, 1] : memref<1x6x4xf32> to memref<1x2x4xf32, strided<[24, 4, 1], offset: ?>>
      %subview_2 = memref.subview %arg4[0, %arg3, 0] [1, 2, 3] [1, 1, 1] : memref<1x6x3xf32> to memref<1x2x3xf32, strided<[18, 3, 1], offset: ?>>
      scf.for %arg5 = %c0 to %c1 step %c1 {
        scf.for %arg6 = %c0 to %c2 step %c1 {
          scf.for %arg7 = %c0 to %c3 step %c1 {
            scf.for %arg8 = %c0 to %c4 step %c1 {
              %1 = memref.load %subview[%arg5, %arg6, %arg8] : memref<1x2x4xf32, strided<[24, 4, 1], offset: ?>>
              %2 = memref.load %arg1[%arg5, %arg8, %arg7] : memref<1x4x3xf32>
              %3 = memref.load %subview_2[%arg5, %arg6, %arg7] : memref<1x2x3xf32, strided<[18, 3, 1], offset: ?>>
              %4 = arith.mulf %1, %2 : f32
              %5 = arith.addf %3, %4 : f32
              memref.store %5, %subview_2[%arg5, %arg6, %arg7] : memref<1x2x3xf32, strided<[18, 3, 1], offset: ?>>
            }
          }
        }
      }
      %subview_3 = memref.subview %arg4[0, %arg3, 0] [1, 2, 3] [1, 1, 1] : memref<1x6x3xf32> to memref<1x2x3xf32, strided<[18, 3, 1], offset: ?>>
      memref.copy %subview_2, %subview_3 : memref<1x2x3xf32, strided<[18, 3, 1], offset: ?>> to memref<1x2x3xf32, strided<[18, 3, 1], offset: ?>>
      scf.yield %arg4 : memref<1x6x3xf32>
    }
    %alloc_1 = memref.alloc() {alignment = 64 : i64} : memref<1x6x3xf32>
    scf.for %arg3 = %c0 to %c1 step %c1 {
      scf.for %arg4 = %c0 to %c6 step %c1 {
        scf.for %arg5 = %c0 to %c3 step %c1 {
          %1 = memref.load %0[%arg3, %arg4, %arg5] : memref<1x6x3xf32>
          %2 = memref.load %arg2[%arg3, %c0, %arg5] : memref<1x1x3xf32>
          %3 = arith.addf %1, %2 : f32
          %4 = arith.minimumf %3, %cst : f32
          %5 = arith.maximumf %4, %cst_0 : f32
          memref.store %5, %alloc_1[%arg3, %arg4, %arg5] : memref<1x6x3xf32>
        }
      }
    }
    return %alloc_1 : memref<1x6x3xf32>
  }
}

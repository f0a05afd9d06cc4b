// FILE: lite/transforms/prepare_patterns.td
// RULE: ConvertCastComplexFFTToRFFT
func.func @main(%input: tensor<1xi32>) -> tensor<1xcomplex<f32>> {
  %0 = "tf.Cast"(%input) {Truncate = false} : (tensor<1xi32>) -> tensor<1xcomplex<f32>>
  %1 = "tf.FFT"(%0) : (tensor<1xcomplex<f32>>) -> tensor<1xcomplex<f32>>
  return %1 : tensor<1xcomplex<f32>>
}

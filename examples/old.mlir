// Scales, clamps and flattens, as LLVM 15 spelled it.
func.func @main(%x: tensor<2x2xf32>) -> tensor<4xf32> {
  %gain = "tosa.const"() {value = dense<[[0.5, 2.0]]> : tensor<1x2xf32>} : () -> tensor<1x2xf32>
  %scaled = "tosa.mul"(%x, %gain) {shift = 0 : i32} : (tensor<2x2xf32>, tensor<1x2xf32>) -> tensor<2x2xf32>
  %relu6 = "tosa.clamp"(%scaled) {min_int = 0, max_int = 6, min_fp = 0.0 : f32, max_fp = 6.0 : f32} : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %flat = "tosa.reshape"(%relu6) {new_shape = [4]} : (tensor<2x2xf32>) -> tensor<4xf32>
  return %flat : tensor<4xf32>
}

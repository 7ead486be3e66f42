// A dense layer with ReLU6, as LLVM 15 printed it.
func.func @main(%x: tensor<1x3xf32>) -> tensor<2xf32> {
  %weights = "tosa.const"() {value = dense<[[0.5, -1.0, 2.0], [1.5, 0.25, -0.5]]> : tensor<2x3xf32>} : () -> tensor<2x3xf32>
  %bias = "tosa.const"() {value = dense<[0.125, 1.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %sums = "tosa.fully_connected"(%x, %weights, %bias) : (tensor<1x3xf32>, tensor<2x3xf32>, tensor<2xf32>) -> tensor<1x2xf32>
  %relu = "tosa.clamp"(%sums) {min_int = 0 : i64, max_int = 6 : i64, min_fp = 0.0 : f32, max_fp = 6.0 : f32} : (tensor<1x2xf32>) -> tensor<1x2xf32>
  %y = "tosa.reshape"(%relu) {new_shape = [2]} : (tensor<1x2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

func.func @main(%sums: tensor<1x64xi32>) -> tensor<1x64xi8> {
  %0 = tosa.rescale %sums {double_round = true, input_zp = 0 : i32, output_zp = 0 : i32, multiplier = array<i32: 1073741824>, shift = array<i8: 33>, per_channel = false, scale32 = true} : (tensor<1x64xi32>) -> tensor<1x64xi8>
  return %0 : tensor<1x64xi8>
}

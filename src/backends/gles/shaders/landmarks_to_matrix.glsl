// Landmarks2TransformMatrix: each output pixel is a row of the matrix. The parameters at SUBSET
// hold SUBSET_SLICES times four indices of points.
vec4 Compute(int pixel, int slice) {
  // The cosine and sine of the rotation less the line's angle, without the GPU's coarse atan.
  vec2 line = In(RIGHT, 0).xy - In(LEFT, 0).xy;
  line = line == vec2(0.0) ? vec2(1.0, 0.0) : line / length(line);
  float cosine = ROTATION_COSINE * line.x + ROTATION_SINE * line.y;
  float sine = ROTATION_SINE * line.x - ROTATION_COSINE * line.y;
  mat2 to_upright = mat2(cosine, sine, -sine, cosine);

  vec2 low = vec2(-LOWEST);
  vec2 high = vec2(LOWEST);
  for (int i = 0; i < SUBSET_SLICES; ++i) {
    ivec4 indices = ivec4(ParameterBits(SUBSET + i));
    for (int lane = 0; lane < 4; ++lane) {
      vec2 upright = to_upright * In(indices[lane], 0).xy;
      low = min(low, upright);
      high = max(high, upright);
    }
  }
  vec2 extent = vec2(SCALE_X, SCALE_Y) * (high - low);
  vec2 pixel_size = extent / vec2(CROP_WIDTH, CROP_HEIGHT);
  vec2 corner = ((low + high - extent) * 0.5) * to_upright;
  if (pixel == 0) return vec4(cosine * pixel_size.x, sine * pixel_size.y, 0.0, corner.x);
  if (pixel == 1) return vec4(-sine * pixel_size.x, cosine * pixel_size.y, 0.0, corner.y);
  return pixel == 2 ? vec4(0.0, 0.0, 1.0, 0.0) : vec4(0.0, 0.0, 0.0, 1.0);
}

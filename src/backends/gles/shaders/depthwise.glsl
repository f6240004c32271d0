// One slice of a depthwise convolution of In, alone or as the first half of conv.glsl.
// DEPTHWISE_WEIGHTS is where the parameters hold [tap][slice].
vec4 Depthwise(int pixel, int slice) {
  ivec3 at = Locate(pixel, OUT_SIZE);
  ivec2 origin = at.xy * DEPTHWISE_STRIDE - DEPTHWISE_PADDING;
  vec4 value = vec4(0.0);
  for (int y = 0; y < DEPTHWISE_TAPS.y; ++y) {
    for (int x = 0; x < DEPTHWISE_TAPS.x; ++x) {
      // A select and not a branch, so that all the loads can be in flight together.
      ivec2 position = origin + ivec2(x, y) * DEPTHWISE_DILATION;
      ivec2 nearest = clamp(position, ivec2(0), DEPTHWISE_SOURCE - 1);
      vec4 source = In(PixelAt(nearest, at.z, DEPTHWISE_SOURCE), slice);
      vec4 weight = Parameter(DEPTHWISE_WEIGHTS + (y * DEPTHWISE_TAPS.x + x) * In_SLICES + slice);
      value += mix(vec4(0.0), source, bvec4(position == nearest)) * weight;
    }
  }
  return DEPTHWISE_FINISH;
}

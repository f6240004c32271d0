// MaxPoolingWithArgmax2D. An index counts the whole window's taps, and has MediaPipe's 0.1 added.
vec4 Compute(int pixel, int slice) {
  ivec3 at = Locate(pixel, OUT_SIZE);
  ivec2 origin = at.xy * POOL_STRIDE - POOL_PADDING;
  ivec2 first = max(-origin, 0);
  ivec2 end = min(POOL_SOURCE - origin, POOL_TAPS);
  vec4 value = vec4(LOWEST);
  vec4 taps = vec4(0.0);
  for (int y = first.y; y < end.y; ++y) {
    for (int x = first.x; x < end.x; ++x) {
      vec4 source = In(PixelAt(origin + ivec2(x, y), at.z, POOL_SOURCE), slice);
      bvec4 is_larger = greaterThan(source, value);
      taps = mix(taps, vec4(y * POOL_TAPS.x + x), is_larger);
      value = mix(value, source, is_larger);
    }
  }
  StoreIndices(pixel, slice, taps + 0.1);
  return FINISH;
}

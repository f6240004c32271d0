// MaxUnpooling2D. Each output looks at the windows over it; the last whose index names it wins.
vec4 Compute(int pixel, int slice) {
  ivec3 at = Locate(pixel, OUT_SIZE);
  ivec2 padded = at.xy + POOL_PADDING;
  vec4 value = vec4(0.0);
  if (padded.x < 0 || padded.y < 0) return value;
  ivec2 first = max(padded - POOL_TAPS + POOL_STRIDE, 0) / POOL_STRIDE;
  ivec2 last = min(padded / POOL_STRIDE, POOL_SOURCE - 1);
  for (int y = first.y; y <= last.y; ++y) {
    for (int x = first.x; x <= last.x; ++x) {
      ivec2 tap = padded - ivec2(x, y) * POOL_STRIDE;
      int source = PixelAt(ivec2(x, y), at.z, POOL_SOURCE);
      bvec4 is_named = equal(trunc(Indices(source, slice)), vec4(tap.y * POOL_TAPS.x + tap.x));
      value = mix(value, In(source, slice), is_named);
    }
  }
  return value;
}

// Bilinear sampling of In, whose images are SOURCE in size. Positions are pixel indices.

vec4 Corner(ivec2 position, int image, int slice) {
#ifdef Positions_SLOT
  if (!IsInside(position, SOURCE)) return vec4(0.0);
#endif
  return In(PixelAt(min(position, SOURCE - 1), image, SOURCE), slice);
}

vec4 Sample(vec2 position, int image, int slice) {
  vec2 whole = floor(position);
  vec2 fraction = position - whole;
  ivec2 low = ivec2(whole);
  vec4 top = mix(Corner(low, image, slice), Corner(low + ivec2(1, 0), image, slice), fraction.x);
  vec4 bottom =
      mix(Corner(low + ivec2(0, 1), image, slice), Corner(low + 1, image, slice), fraction.x);
  return mix(top, bottom, fraction.y);
}

vec4 Compute(int pixel, int slice) {
  ivec3 at = Locate(pixel, OUT_SIZE);
  vec2 last = vec2(SOURCE - 1);
#if defined(Positions_SLOT)
  // Resampler: pixels outside count as zero.
  vec2 position = Positions(pixel, 0).xy;
  bool is_seen = all(greaterThan(position, vec2(-1.0))) && all(lessThan(position, last + 1.0));
#elif defined(Matrix_SLOT)
  // TransformTensorBilinear: a position outside gives zero, with no fade.
  vec4 centre = vec4(vec2(at.xy) + 0.5, 0.0, 1.0);
  vec2 position = vec2(dot(Matrix(0, 0).xyw, centre.xyw), dot(Matrix(1, 0).xyw, centre.xyw)) - 0.5;
  bool is_seen = all(greaterThanEqual(position, vec2(0.0))) && all(lessThanEqual(position, last));
#else
  // RESIZE_BILINEAR
  vec2 position = clamp((vec2(at.xy) + CENTRE) * vec2(STEP_X, STEP_Y) - CENTRE, vec2(0.0), last);
  const bool is_seen = true;
#endif
  vec4 value = is_seen ? Sample(position, at.z, slice) : vec4(0.0);
  return FINISH;
}

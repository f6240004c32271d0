// Pads with zeros. In is read in units of UNIT channels, which is 4 where the sizes allow, or 1.
vec4 Compute(int pixel, int slice) {
  ivec3 at = Locate(pixel, OUT_SIZE);
  ivec2 position = at.xy - PADDING;
  vec4 value = vec4(0.0);
  if (IsInside(position, SOURCE)) {
    int first = PixelAt(position, at.z, SOURCE) * SOURCE_UNITS;
    for (int i = 0; i < 4 / UNIT; ++i) {
      int unit = slice * (4 / UNIT) + i - PADDING_UNITS;
      if (unit < 0 || unit >= SOURCE_UNITS) continue;
#if UNIT == 4
      value = In(first + unit, 0);
#else
      value[i] = In(first + unit, 0).x;
#endif
    }
  }
  return FINISH;
}

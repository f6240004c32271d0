// Maximum and average pools, and means. The padding takes no part. PARTS invocations divide the
// window of each result, and a group computes ROWS results.
layout(local_size_x = PARTS, local_size_y = ROWS) in;

#if PARTS > 1
shared vec4 partial_results[PARTS * ROWS];
#endif

vec4 Combine(vec4 a, vec4 b) { return IS_MAXIMUM != 0 ? max(a, b) : a + b; }

void main() {
  int index = GroupIndex() * ROWS + int(gl_LocalInvocationID.y);
  int pixel = min(index / OUT_SLICES, OUT_PIXELS - 1);
  int slice = index % OUT_SLICES;
  int part = int(gl_LocalInvocationID.x);
  ivec3 at = Locate(pixel, OUT_SIZE);
  ivec2 origin = at.xy * POOL_STRIDE - POOL_PADDING;
  ivec2 first = max(origin, 0);
  ivec2 size = min(origin + POOL_TAPS, POOL_SOURCE) - first;

  vec4 value = vec4(IS_MAXIMUM != 0 ? LOWEST : 0.0);
  for (int tap = part; tap < size.x * size.y; tap += PARTS) {
    ivec2 position = first + ivec2(tap % size.x, tap / size.x);
    value = Combine(value, In(PixelAt(position, at.z, POOL_SOURCE), slice));
  }
#if PARTS > 1
  int own = int(gl_LocalInvocationIndex);
  partial_results[own] = value;
  memoryBarrierShared();
  barrier();
  if (part != 0) return;
  for (int other = 1; other < PARTS; ++other) value = Combine(value, partial_results[own + other]);
#endif
  if (IS_MAXIMUM == 0) value /= float(size.x * size.y);
  if (index < OUT_PIXELS * OUT_SLICES) StoreOut(pixel, slice, FINISH);
}

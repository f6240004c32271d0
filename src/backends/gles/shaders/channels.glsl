// Softmax, or a sum times FACTOR, over each pixel's channels. PARTS invocations divide a pixel's
// slices, and a group takes ROWS pixels.
layout(local_size_x = PARTS, local_size_y = ROWS) in;

shared float partial_largest[PARTS * ROWS];
shared float partial_sums[PARTS * ROWS];

// `values`, with `otherwise` past the last channel.
vec4 Masked(vec4 values, int slice, float otherwise) {
  return mix(vec4(otherwise), values, lessThan(slice * 4 + ivec4(0, 1, 2, 3), ivec4(In_CHANNELS)));
}

void main() {
  int part = int(gl_LocalInvocationID.x);
  int row = int(gl_LocalInvocationID.y);
  int own_pixel = GroupIndex() * ROWS + row;
  int pixel = min(own_pixel, OUT_PIXELS - 1);

#if IS_SOFTMAX
  vec4 tops = vec4(LOWEST);
  for (int slice = part; slice < In_SLICES; slice += PARTS) {
    tops = max(tops, Masked(In(pixel, slice) * FACTOR, slice, LOWEST));
  }
  partial_largest[row * PARTS + part] = max(max(tops.x, tops.y), max(tops.z, tops.w));
  memoryBarrierShared();
  barrier();
  float largest = LOWEST;
  for (int i = 0; i < PARTS; ++i) largest = max(largest, partial_largest[row * PARTS + i]);
#define TERM(slice) exp(In(pixel, slice) * FACTOR - largest)
#else
#define TERM(slice) In(pixel, slice)
#endif

  vec4 sums = vec4(0.0);
  for (int slice = part; slice < In_SLICES; slice += PARTS) sums += Masked(TERM(slice), slice, 0.0);
  partial_sums[row * PARTS + part] = dot(sums, vec4(1.0));
  memoryBarrierShared();
  barrier();
  if (own_pixel >= OUT_PIXELS) return;
  float sum = 0.0;
  for (int i = 0; i < PARTS; ++i) sum += partial_sums[row * PARTS + i];

  for (int slice = part; slice < OUT_SLICES; slice += PARTS) {
#if IS_SOFTMAX
    vec4 value = TERM(slice) / sum;
#else
    vec4 value = vec4(sum * FACTOR);
#endif
    StoreOut(pixel, slice, FINISH);
  }
}

// Ends a shader whose invocations each store Compute(pixel, slice). Neighbouring invocations take
// neighbouring slices, so that their accesses merge.
layout(local_size_x = GROUP_SIZE) in;

void main() {
  uint index = uint(GroupIndex() * GROUP_SIZE) + gl_LocalInvocationID.x;
  int pixel = int(index / uint(OUT_SLICES));
  int slice = int(index % uint(OUT_SLICES));
  if (pixel < OUT_PIXELS) StoreOut(pixel, slice, Compute(pixel, slice));
}

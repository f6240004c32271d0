// Convolution, transposed convolution and matrix product. Optionally a depthwise convolution comes
// first, and a residual, which may be max-pooled on the way, is added.
//
// An invocation keeps TILE_PIXELS by TILE_SLICES sums in registers. A group has LANES invocations
// across the output's slices and ROWS across its pixels. Where outputs are too few to fill the GPU,
// PARTS invocations divide each sum, and the tile is 1 by 1.
layout(local_size_x = LANES, local_size_y = ROWS, local_size_z = PARTS) in;

const int kGroupPixels = ROWS * TILE_PIXELS;
const int kPaddedSlices = ALL_LANES * TILE_SLICES;

// From four input channels to four output channels. The parameters at WEIGHTS are
// [tap][input slice][column, or pair of half columns][output slice].
PRODUCT_PRECISION mat4 Weights(int tap, int source_slice, int slice) {
#if HALF_WEIGHTS
  int first = WEIGHTS + (tap * In_SLICES + source_slice) * 2 * kPaddedSlices + slice;
  uvec4 low = ParameterBits(first);
  uvec4 high = ParameterBits(first + kPaddedSlices);
  return mat4(Unpack(low.xy), Unpack(low.zw), Unpack(high.xy), Unpack(high.zw));
#else
  int first = WEIGHTS + (tap * In_SLICES + source_slice) * 4 * kPaddedSlices + slice;
  return mat4(Parameter(first), Parameter(first + kPaddedSlices),
              Parameter(first + 2 * kPaddedSlices), Parameter(first + 3 * kPaddedSlices));
#endif
}

#ifdef DEPTHWISE_WEIGHTS
// The depthwise results for the group's pixels, which never reach the GPU's main memory.
shared PRODUCT_PRECISION vec4 staged[kGroupPixels * In_SLICES];

void Stage(int first_pixel) {
  for (int index = int(gl_LocalInvocationIndex); index < kGroupPixels * In_SLICES;
       index += LANES * ROWS * PARTS) {
    int slice = index % In_SLICES;
    vec4 value = Depthwise(min(first_pixel + index / In_SLICES, OUT_PIXELS - 1), slice);
#if In_CHANNELS % 4 != 0
    // An activation may have made infinities of the channels that do not exist.
    value = mix(vec4(0.0), value, lessThan(slice * 4 + ivec4(0, 1, 2, 3), ivec4(In_CHANNELS)));
#endif
    staged[index] = value;
  }
}
#endif

#if PARTS > 1
shared vec4 partial_sums[PARTS * ROWS * LANES];
#endif

// The input pixel under a tap, or -1 in the padding.
int SourcePixel(int pixel, ivec2 tap) {
#if IS_POINTWISE
  return pixel;
#else
  ivec3 at = Locate(pixel, OUT_SIZE);
#if IS_TRANSPOSED
  ivec2 scaled = at.xy + CONV_PADDING - tap;
  if (scaled.x < 0 || scaled.y < 0) return -1;
  ivec2 position = scaled / CONV_STRIDE;
#else
  ivec2 position = at.xy * CONV_STRIDE - CONV_PADDING + tap * CONV_DILATION;
#endif
  return IsInside(position, CONV_SOURCE) ? PixelAt(position, at.z, CONV_SOURCE) : -1;
#endif
}

#ifdef Residual_SLOT
// A residual with fewer channels counts as padded with zeros.
vec4 ReadResidual(int pixel, int slice) {
  if (slice >= Residual_SLICES) return vec4(0.0);
#ifdef POOL_TAPS
  ivec3 at = Locate(pixel, OUT_SIZE);
  ivec2 origin = at.xy * POOL_STRIDE - POOL_PADDING;
  vec4 largest = vec4(LOWEST);
  for (int y = 0; y < POOL_TAPS.y; ++y) {
    for (int x = 0; x < POOL_TAPS.x; ++x) {
      ivec2 position = clamp(origin + ivec2(x, y), ivec2(0), POOL_SOURCE - 1);
      largest = max(largest, Residual(PixelAt(position, at.z, POOL_SOURCE), slice));
    }
  }
  return largest;
#else
  return Residual(pixel, slice);
#endif
}
#else
vec4 ReadResidual(int pixel, int slice) { return vec4(0.0); }
#endif

void main() {
  int lane = int(gl_WorkGroupID.y) * LANES + int(gl_LocalInvocationID.x);
  int part = int(gl_LocalInvocationID.z);
  int group_pixel = GroupIndex() * kGroupPixels;
  int tile_pixel = int(gl_LocalInvocationID.y) * TILE_PIXELS;
  int first_pixel = group_pixel + tile_pixel;
#ifdef DEPTHWISE_WEIGHTS
  Stage(group_pixel);
  memoryBarrierShared();
  barrier();
#endif

  vec4 sums[TILE_PIXELS * TILE_SLICES];
  for (int i = 0; i < TILE_PIXELS * TILE_SLICES; ++i) sums[i] = vec4(0.0);

#if IS_TRANSPOSED
  // Only every stride-th tap meets an input pixel. The tile has one pixel.
  ivec2 first_tap = (Locate(first_pixel, OUT_SIZE).xy + CONV_PHASE) % CONV_STRIDE;
  const ivec2 kTapStep = CONV_STRIDE;
#else
  const ivec2 first_tap = ivec2(0);
  const ivec2 kTapStep = ivec2(1);
#endif
  // Invocations past the edges repeat the last pixel or lane, since all must reach the barriers.
  for (int y = first_tap.y; y < CONV_TAPS.y; y += kTapStep.y) {
    for (int x = first_tap.x; x < CONV_TAPS.x; x += kTapStep.x) {
      int pixels[TILE_PIXELS];
      for (int p = 0; p < TILE_PIXELS; ++p) {
        pixels[p] = SourcePixel(min(first_pixel + p, OUT_PIXELS - 1), ivec2(x, y));
      }
      for (int source_slice = part; source_slice < In_SLICES; source_slice += PARTS) {
        PRODUCT_PRECISION vec4 sources[TILE_PIXELS];
        for (int p = 0; p < TILE_PIXELS; ++p) {
#ifdef DEPTHWISE_WEIGHTS
          sources[p] = staged[(tile_pixel + p) * In_SLICES + source_slice];
#elif IS_POINTWISE
          sources[p] = In(pixels[p], source_slice);
#else
          sources[p] = mix(vec4(0.0), In(max(pixels[p], 0), source_slice), bvec4(pixels[p] >= 0));
#endif
        }
        for (int s = 0; s < TILE_SLICES; ++s) {
          PRODUCT_PRECISION mat4 weights =
              Weights(y * CONV_TAPS.x + x, source_slice, s * ALL_LANES + min(lane, ALL_LANES - 1));
          for (int p = 0; p < TILE_PIXELS; ++p) {
            PRODUCT_PRECISION vec4 product = weights * sources[p];
            sums[p * TILE_SLICES + s] += product;
          }
        }
      }
    }
  }

#if PARTS > 1
  int own = int(gl_LocalInvocationIndex);
  partial_sums[own] = sums[0];
  memoryBarrierShared();
  barrier();
  if (part != 0) return;
  for (int other = 1; other < PARTS; ++other) sums[0] += partial_sums[own + other * ROWS * LANES];
#endif

  for (int s = 0; s < TILE_SLICES; ++s) {
    int slice = s * ALL_LANES + lane;
    for (int p = 0; p < TILE_PIXELS; ++p) {
      int pixel = first_pixel + p;
      if (lane < ALL_LANES && slice < OUT_SLICES && pixel < OUT_PIXELS) {
        vec4 value = sums[p * TILE_SLICES + s] + ReadResidual(pixel, slice);
        StoreOut(pixel, slice, FINISH);
      }
    }
  }
}

// Writes one result, whose name replaces each dollar sign.
//
// Store$(pixel, slice, value) drops what lies past the last channel.
#if $_IS_HALF
layout(std430, binding = $_SLOT) writeonly restrict buffer $Block { uvec2 words[]; } $Data;
void Store$(int pixel, int slice, vec4 value) {
  $Data.words[offsets[$_SLOT] + pixel * $_SLICES + slice] =
      uvec2(packHalf2x16(value.xy), packHalf2x16(value.zw));
}
#elif $_IS_VECTOR
layout(std430, binding = $_SLOT) writeonly restrict buffer $Block { vec4 words[]; } $Data;
void Store$(int pixel, int slice, vec4 value) {
  $Data.words[offsets[$_SLOT] + pixel * $_SLICES + slice] = value;
}
#else
layout(std430, binding = $_SLOT) writeonly restrict buffer $Block { float words[]; } $Data;
void Store$(int pixel, int slice, vec4 value) {
  int first = offsets[$_SLOT] + pixel * $_CHANNELS + slice * 4;
  int count = $_SLICES == 1 ? $_CHANNELS : $_CHANNELS - slice * 4;
  $Data.words[first] = value.x;
  if (count > 1) $Data.words[first + 1] = value.y;
  if (count > 2) $Data.words[first + 2] = value.z;
  if (count > 3) $Data.words[first + 3] = value.w;
}
#endif

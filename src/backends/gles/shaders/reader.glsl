// Reads one operand, whose name replaces each dollar sign.
//
// $(pixel, slice) gives four channels, with zeros past the last one.
#if $_IS_VECTOR && $_IS_HALF
layout(std430, binding = $_SLOT) readonly restrict buffer $Block { uvec2 words[]; } $Data;
vec4 $(int pixel, int slice) {
  return Unpack($Data.words[offsets[$_SLOT] + pixel * $_SLICES + slice]);
}
#elif $_IS_VECTOR
layout(std430, binding = $_SLOT) readonly restrict buffer $Block { vec4 words[]; } $Data;
vec4 $(int pixel, int slice) { return $Data.words[offsets[$_SLOT] + pixel * $_SLICES + slice]; }
#else
#if $_IS_HALF
layout(std430, binding = $_SLOT) readonly restrict buffer $Block { uint words[]; } $Data;
float $Element(int index) {
  vec2 pair = unpackHalf2x16($Data.words[index >> 1]);
  return (index & 1) == 0 ? pair.x : pair.y;
}
#else
layout(std430, binding = $_SLOT) readonly restrict buffer $Block { float words[]; } $Data;
float $Element(int index) { return $Data.words[index]; }
#endif
vec4 $(int pixel, int slice) {
  int first = offsets[$_SLOT] + pixel * $_CHANNELS + slice * 4;
  int count = $_SLICES == 1 ? $_CHANNELS : $_CHANNELS - slice * 4;
  return vec4($Element(first),
              count > 1 ? $Element(first + 1) : 0.0,
              count > 2 ? $Element(first + 2) : 0.0,
              count > 3 ? $Element(first + 3) : 0.0);
}
#endif

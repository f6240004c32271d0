// Starts every shader, after the definitions that layers/*.cc give it.
//
// Tensors are dense, channels last. A "pixel" counts positions over the whole batch, and a "slice"
// is four channels of one. Pairs are (x, y).
precision highp float;
precision highp int;

// Where this dispatch's data starts in the buffer at each binding. Layers of the same shape differ
// only in this, and so share a program.
layout(location = 0) uniform ivec4 offsets;

// Weights, biases and tables.
layout(std430, binding = 3) readonly restrict buffer Parameters { uvec4 words[]; } parameters;

uvec4 ParameterBits(int index) { return parameters.words[offsets.w + index]; }
vec4 Parameter(int index) { return uintBitsToFloat(ParameterBits(index)); }

mediump vec4 Unpack(uvec2 halves) {
  return vec4(unpackHalf2x16(halves.x), unpackHalf2x16(halves.y));
}

// One axis holds only 65,535 groups, so x continues in z.
int GroupIndex() { return int(gl_WorkGroupID.z * gl_NumWorkGroups.x + gl_WorkGroupID.x); }

// To and from (x, y, image), in images of `size`.
ivec3 Locate(int pixel, ivec2 size) {
  uvec2 extent = uvec2(size);
  uint row = uint(pixel) / extent.x;
  return ivec3(uint(pixel) % extent.x, row % extent.y, row / extent.y);
}
int PixelAt(ivec2 position, int image, ivec2 size) {
  return (image * size.y + position.y) * size.x + position.x;
}
bool IsInside(ivec2 position, ivec2 size) { return all(lessThan(uvec2(position), uvec2(size))); }

// The element-wise functions that GLSL lacks, or that overflow on some GPUs.
vec4 Prelu(vec4 x, vec4 slope) { return max(x, 0.0) + min(x, 0.0) * slope; }
vec4 HardSwish(vec4 x) { return x * clamp(x * (1.0 / 6.0) + 0.5, 0.0, 1.0); }
vec4 Logistic(vec4 x) { return 1.0 / (1.0 + exp(min(-x, 80.0))); }
vec4 Tanh(vec4 x) { return tanh(clamp(x, -10.0, 10.0)); }
vec4 Square(vec4 x) { return x * x; }

// One pixel of a crop, by the rule in lissom/vision/crop.h.
//
// EXTERNAL: the image is a GL_TEXTURE_EXTERNAL_OES.
// FLOATS: the result is a float32 tensor; otherwise each pixel is a word, with red lowest.
#if EXTERNAL
#extension GL_OES_EGL_image_external_essl3 : require
#define Sampler samplerExternalOES
#else
#define Sampler sampler2D
#endif

precision highp float;
precision highp int;

layout(local_size_x = GROUP_SIDE, local_size_y = GROUP_SIDE) in;
layout(binding = 0) uniform highp Sampler image;

#if FLOATS
layout(std430, binding = 0) writeonly buffer Result { float result[]; };
#else
layout(std430, binding = 0) writeonly buffer Result { uint result[]; };
#endif

// From (column, row, 1) to a position in the image, where pixel centres are whole numbers. w is the
// last position on that axis.
layout(location = 0) uniform vec4 to_x;
layout(location = 1) uniform vec4 to_y;
// From (x, y, 1) to texture coordinates.
layout(location = 2) uniform vec4 to_s;
layout(location = 3) uniform vec4 to_t;
// result = colour * x + y.
layout(location = 4) uniform vec4 range;
layout(location = 5) uniform vec4 luma_weights;
// Width, height, the channels of a tensor or the bits of a sample in a word, and whether
// the border is zero.
layout(location = 6) uniform ivec4 crop;

vec3 Pixel(float x, float y) {
  vec3 position = vec3(x, y, 1.0);
  return texture(image, vec2(dot(to_s.xyz, position), dot(to_t.xyz, position))).rgb;
}

void main() {
  ivec2 at = ivec2(gl_GlobalInvocationID.xy);
  if (at.x >= crop.x || at.y >= crop.y) return;
  vec2 position = vec2(dot(to_x.xyz, vec3(at, 1.0)), dot(to_y.xyz, vec3(at, 1.0)));
  vec2 last = vec2(to_x.w, to_y.w);
  vec2 inside = clamp(position, vec2(0.0), last);

  // Four taps, because a sampler's own weights have only a few bits, and it would read past the
  // edge of an image that the matrix cuts from a larger texture.
  vec2 low = floor(inside);
  vec2 high = min(low + 1.0, last);
  vec2 weight = inside - low;
  vec3 colour = mix(mix(Pixel(low.x, low.y), Pixel(high.x, low.y), weight.x),
                    mix(Pixel(low.x, high.y), Pixel(high.x, high.y), weight.x), weight.y);
  if (crop.w != 0) {
    vec2 coverage = 1.0 - min(abs(position - inside), 1.0);
    colour *= coverage.x * coverage.y;
  }

  int pixel = at.y * crop.x + at.x;
#if FLOATS
  if (crop.z == 1) colour.r = dot(colour, luma_weights.rgb);
  vec4 values = vec4(colour, 1.0) * range.x + range.y;
  int first = pixel * crop.z;
  result[first] = values.r;
  if (crop.z == 1) return;
  result[first + 1] = values.g;
  result[first + 2] = values.b;
  if (crop.z == 4) result[first + 3] = values.a;
#else
  // Bits past the eighth are fractions of a level. Those above blue are opaque alpha.
  uvec3 rgb = uvec3(clamp(colour, 0.0, 1.0) * float(255 << (crop.z - 8)) + 0.5);
  result[pixel] = rgb.r | (rgb.g << crop.z) | (rgb.b << (2 * crop.z)) | (~0u << (3 * crop.z));
#endif
}

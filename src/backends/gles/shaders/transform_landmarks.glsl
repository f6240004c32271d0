// TransformLandmarks: each pixel is a point, whose z is kept.
vec4 Compute(int pixel, int slice) {
  vec4 point = In(pixel, 0);
  vec3 flat_point = vec3(point.xy, 1.0);
  return vec4(dot(Matrix(0, 0).xyw, flat_point), dot(Matrix(1, 0).xyw, flat_point), point.zw);
}

// Slices, transposes, concatenations and their kin: COUNT units of one value or four, moved by
// nested loops. AXES adds an Axis() to `places` for each, from the innermost.
layout(local_size_x = GROUP_SIZE) in;

// Takes one loop's index out of `rest`, and returns how far it moves the source and the target.
ivec2 Axis(int count, int source_step, int target_step, inout uint rest) {
  int index = int(rest % uint(count));
  rest /= uint(count);
  return index * ivec2(source_step, target_step);
}

void main() {
  uint rest = uint(GroupIndex() * GROUP_SIZE) + gl_LocalInvocationID.x;
  if (rest >= uint(COUNT)) return;
  ivec2 places = FIRST_PLACES;
  AXES
  StoreOut(places.y, 0, In(places.x, 0));
}

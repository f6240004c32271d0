// Functions of one or two operands. Each has STEPS, the pixels that it moves by for a step in the
// output's x, y and image, which are zero where it is broadcast.
int Broadcast(int pixel, ivec3 steps) {
  if (steps == OUT_STEPS) return pixel;
  ivec3 moves = Locate(pixel, OUT_SIZE) * steps;
  return moves.x + moves.y + moves.z;
}

vec4 Compute(int pixel, int slice) {
  int first = Broadcast(pixel, IN_STEPS);
  vec4 value = In_CHANNELS == 1 ? In(first, 0).xxxx : In(first, slice);
#ifdef Other_SLOT
  int second = Broadcast(pixel, OTHER_STEPS);
  vec4 other = Other_CHANNELS == 1 ? Other(second, 0).xxxx : Other(second, slice);
#endif
  return FINISH;
}

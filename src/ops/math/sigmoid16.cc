#include "ops/math/sigmoid16.h"

#include <algorithm>
#include <cstdlib>

namespace lissom::ops {
namespace {

// 65536 * sigmoid(n / 24), nudged to centre the error of interpolating between entries. The values
// are TFLite's: other ones would change the last bit of results.
constexpr uint16_t kSigmoid[256] = {
    32768, 33451, 34133, 34813, 35493, 36169, 36843, 37513, 38180, 38841, 39498, 40149, 40794,
    41432, 42064, 42688, 43304, 43912, 44511, 45102, 45683, 46255, 46817, 47369, 47911, 48443,
    48964, 49475, 49975, 50464, 50942, 51409, 51865, 52311, 52745, 53169, 53581, 53983, 54374,
    54755, 55125, 55485, 55834, 56174, 56503, 56823, 57133, 57433, 57724, 58007, 58280, 58544,
    58800, 59048, 59288, 59519, 59743, 59959, 60168, 60370, 60565, 60753, 60935, 61110, 61279,
    61441, 61599, 61750, 61896, 62036, 62172, 62302, 62428, 62549, 62666, 62778, 62886, 62990,
    63090, 63186, 63279, 63368, 63454, 63536, 63615, 63691, 63765, 63835, 63903, 63968, 64030,
    64090, 64148, 64204, 64257, 64308, 64357, 64405, 64450, 64494, 64536, 64576, 64614, 64652,
    64687, 64721, 64754, 64786, 64816, 64845, 64873, 64900, 64926, 64950, 64974, 64997, 65019,
    65039, 65060, 65079, 65097, 65115, 65132, 65149, 65164, 65179, 65194, 65208, 65221, 65234,
    65246, 65258, 65269, 65280, 65291, 65301, 65310, 65319, 65328, 65337, 65345, 65352, 65360,
    65367, 65374, 65381, 65387, 65393, 65399, 65404, 65410, 65415, 65420, 65425, 65429, 65433,
    65438, 65442, 65445, 65449, 65453, 65456, 65459, 65462, 65465, 65468, 65471, 65474, 65476,
    65479, 65481, 65483, 65485, 65488, 65489, 65491, 65493, 65495, 65497, 65498, 65500, 65501,
    65503, 65504, 65505, 65507, 65508, 65509, 65510, 65511, 65512, 65513, 65514, 65515, 65516,
    65517, 65517, 65518, 65519, 65520, 65520, 65521, 65522, 65522, 65523, 65523, 65524, 65524,
    65525, 65525, 65526, 65526, 65526, 65527, 65527, 65528, 65528, 65528, 65529, 65529, 65529,
    65529, 65530, 65530, 65530, 65530, 65531, 65531, 65531, 65531, 65531, 65532, 65532, 65532,
    65532, 65532, 65532, 65533, 65533, 65533, 65533, 65533, 65533, 65533, 65533, 65534, 65534,
    65534, 65534, 65534, 65534, 65534, 65534, 65534, 65534, 65535};

// 65536 * sigmoid(position / 24), where both have `bits` bits of fraction.
int32_t Interpolate(int32_t position, int bits, int32_t past_the_end) {
  const int32_t index = position >> bits;
  if (index >= 255) return past_the_end;
  const int32_t fraction = position & ((1 << bits) - 1);
  return (kSigmoid[index] << bits) + fraction * (kSigmoid[index + 1] - kSigmoid[index]);
}

}  // namespace

Sigmoid16 Sigmoid16::ForScale(float scale) {
  constexpr double kMaxFactor = 32767;
  Sigmoid16 result{};
  double factor = scale * 4096.0 * 3;
  for (; factor <= kMaxFactor / 2 && result.shift < 30; ++result.shift) factor *= 2;
  // Past this limit every input but 0 saturates anyway.
  result.factor = static_cast<int32_t>(std::min(factor, 0x1p20));
  return result;
}

std::span<const uint16_t> Sigmoid16::Table() { return kSigmoid; }

int32_t Sigmoid16::Position(int32_t stored) const {
  const int64_t position = (int64_t{stored} * factor + ((1 << shift) >> 1)) >> shift;
  return static_cast<int32_t>(std::clamp<int64_t>(position, -(1 << 20), 1 << 20));
}

int32_t Sigmoid16::Logistic(int32_t stored) const {
  const int32_t position = Position(stored);
  const int32_t value = Interpolate(std::abs(position), 9, 0x7FFF << 10);
  return (position >= 0 ? value + 512 : (1 << 25) - value + 511) >> 10;
}

// tanh(x) = 2 * sigmoid(2 * x) - 1.
int32_t Sigmoid16::Tanh(int32_t stored) const {
  const int32_t position = Position(stored);
  const int32_t value = Interpolate(std::abs(position), 8, 0xFFFF << 8) - (1 << 23);
  return (position >= 0 ? value + 128 : 127 - value) >> 8;
}

}  // namespace lissom::ops

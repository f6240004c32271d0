#pragma once

#include <cstdint>
#include <optional>

#include "lissom/base/status.h"

namespace lissom {

inline Status CheckIsLater(int64_t timestamp_us, std::optional<int64_t> last_us) {
  LISSOM_ENSURE(!last_us || timestamp_us > *last_us,
                "timestamps must be monotonically increasing, but {} us is not after {} us",
                timestamp_us, *last_us);
  return OkStatus();
}

}  // namespace lissom

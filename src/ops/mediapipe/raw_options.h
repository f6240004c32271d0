// Some MediaPipe ops store their options as the bytes of one of TFLite's C structs.
#pragma once

#include <cstdint>
#include <cstring>

#include "lissom/format/options.h"

namespace lissom::ops {

// Options is a struct of int32_t. Later bytes are ignored.
template <typename Options>
Result<Options> RawOptionsOf(const OperatorDef& op) {
  const Bytes bytes = op.custom_options();
  LISSOM_ENSURE(bytes.size() >= sizeof(Options), "its options have {} bytes, not {}", bytes.size(),
                sizeof(Options));
  Options options;
  std::memcpy(&options, bytes.data(), sizeof(options));
  return options;
}

// The C enum counts from 1, the file format's from 0.
inline Result<schema::Padding> PaddingFromC(int32_t padding) {
  LISSOM_ENSURE(padding == 1 || padding == 2, "unknown padding mode {}", padding);
  return padding == 1 ? schema::Padding::SAME : schema::Padding::VALID;
}

}  // namespace lissom::ops

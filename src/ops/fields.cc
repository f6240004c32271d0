#include "lissom/ops/fields.h"

#include <algorithm>

namespace lissom::fields_internal {

std::string_view NextName(std::string_view& names) {
  names.remove_prefix(std::min(names.find_first_not_of(", "), names.size()));
  const std::string_view name(names.begin(), std::ranges::find(names, ','));
  names.remove_prefix(name.size());
  return name;
}

}  // namespace lissom::fields_internal

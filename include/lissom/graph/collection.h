// The ports of one kind on one node, found by tag and index.
#pragma once

#include <compare>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"

namespace lissom {

// A port's position in its collection. Ports are ordered by tag, then by index.
class CollectionItemId {
 public:
  constexpr CollectionItemId() = default;
  constexpr explicit CollectionItemId(int value) : value_(value) {}
  static constexpr CollectionItemId GetInvalid() { return {}; }

  constexpr int value() const { return value_; }
  constexpr bool IsValid() const { return value_ >= 0; }
  constexpr auto operator<=>(const CollectionItemId&) const = default;
  constexpr CollectionItemId operator+(int step) const { return CollectionItemId(value_ + step); }
  constexpr CollectionItemId& operator++() { return *this = *this + 1; }
  constexpr CollectionItemId operator++(int) { return CollectionItemId(value_++); }

 private:
  int value_ = -1;
};

class TagMap {
 public:
  // `ports` are "name", "TAG:name" or "TAG:index:name". `kind`, such as "input stream", is a
  // literal for messages.
  static absl::StatusOr<TagMap> Create(const char* kind, std::span<const std::string> ports);

  int NumEntries() const { return static_cast<int>(names_.size()); }
  int NumEntries(std::string_view tag) const { return Find(tag).count; }
  bool HasTag(std::string_view tag) const { return NumEntries(tag) > 0; }
  std::set<std::string> GetTags() const;

  // Invalid if there is no such port.
  CollectionItemId GetId(std::string_view tag, int index) const {
    const Range range = Find(tag);
    return CollectionItemId(index >= 0 && index < range.count ? range.first + index : -1);
  }
  CollectionItemId BeginId() const { return CollectionItemId(0); }
  CollectionItemId EndId() const { return CollectionItemId(NumEntries()); }
  CollectionItemId BeginId(std::string_view tag) const { return CollectionItemId(Find(tag).first); }
  CollectionItemId EndId(std::string_view tag) const { return BeginId(tag) + NumEntries(tag); }
  std::pair<std::string, int> TagAndIndexFromId(CollectionItemId id) const;

  // The streams or side packets that the ports are connected to, by id.
  const std::vector<std::string>& Names() const { return names_; }
  // Whether both have the same tags and indices.
  bool SameAs(const TagMap& other) const;

  // Such as `input stream "IMAGE"` or `output stream 1`.
  std::string DescribePort(std::string_view tag, int index) const;
  std::string DescribePort(CollectionItemId id) const;

 protected:
  [[noreturn]] void ThrowMissing(std::string_view tag, int index) const;
  [[noreturn]] void ThrowMissing(CollectionItemId id) const;

 private:
  struct Range {
    int first = -1;
    int count = 0;
    bool operator==(const Range&) const = default;
  };

  Range Find(std::string_view tag) const {
    for (const auto& [name, range] : tags_) {
      if (name == tag) return range;
    }
    return {};
  }

  const char* kind_ = "";
  std::vector<std::pair<std::string, Range>> tags_;
  std::vector<std::string> names_;
};

// Asking for a port that the node lacks throws std::logic_error, which fails the run.
template <typename T>
class Collection : public TagMap {
 public:
  Collection() = default;
  explicit Collection(const class TagMap& ports) : lissom::TagMap(ports), items_(NumEntries()) {}

  T& Get(CollectionItemId id) { return items_[Checked(id)]; }
  const T& Get(CollectionItemId id) const { return items_[Checked(id)]; }
  T& Get(std::string_view tag, int index) { return items_[Checked(tag, index)]; }
  const T& Get(std::string_view tag, int index) const { return items_[Checked(tag, index)]; }
  T& Tag(std::string_view tag) { return Get(tag, 0); }
  const T& Tag(std::string_view tag) const { return Get(tag, 0); }
  // A port without a tag.
  T& Index(int index) { return Get("", index); }
  const T& Index(int index) const { return Get("", index); }

  bool UsesTags() const { return NumEntries("") != NumEntries(); }
  const class TagMap* TagMap() const { return this; }

  T* begin() { return items_.data(); }
  T* end() { return items_.data() + items_.size(); }
  const T* begin() const { return items_.data(); }
  const T* end() const { return items_.data() + items_.size(); }

 private:
  size_t Checked(CollectionItemId id) const {
    if (static_cast<size_t>(id.value()) >= items_.size()) ThrowMissing(id);
    return id.value();
  }
  size_t Checked(std::string_view tag, int index) const {
    const CollectionItemId id = GetId(tag, index);
    if (!id.IsValid()) ThrowMissing(tag, index);
    return id.value();
  }

  std::vector<T> items_;
};

}  // namespace lissom

// What GetContract says about a port.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <typeinfo>
#include <utility>
#include <vector>

#include "lissom/graph/collection.h"

namespace lissom {

// The types that a port accepts. Empty means any.
using TypeList = std::vector<const std::type_info*>;

class PacketType {
 public:
  template <typename T>
  PacketType& Set() {
    return SetOneOf<T>();
  }
  template <typename... T>
  PacketType& SetOneOf() {
    return Assign({&typeid(T)...}, nullptr);
  }
  PacketType& SetAny() { return Assign({}, nullptr); }
  // The port carries timestamp bounds only.
  PacketType& SetNone() { return Set<void>(); }
  // `other` is another port of the same node.
  PacketType& SetSameAs(const PacketType* other) { return Assign({}, other); }
  // The config may leave the port out. An optional side packet may also be named and not given.
  PacketType& Optional() {
    optional_ = true;
    return *this;
  }

  bool IsInitialized() const { return initialized_; }
  bool IsOptional() const { return optional_; }
  const TypeList& Types() const { return types_; }
  const PacketType* SameAs() const { return same_as_; }

 private:
  PacketType& Assign(TypeList types, const PacketType* same_as) {
    types_ = std::move(types);
    same_as_ = same_as;
    initialized_ = true;
    return *this;
  }

  TypeList types_;
  const PacketType* same_as_ = nullptr;
  bool initialized_ = false;
  bool optional_ = false;
};

// Asking for a port that the config lacks refuses the config, unless the port is made Optional.
class PacketTypeSet : public Collection<PacketType> {
 public:
  using Collection::Collection;
  using Collection::Get;
  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method)
  PacketType& Get(std::string_view tag, int index);
  PacketType& Tag(std::string_view tag) { return Get(tag, 0); }
  PacketType& Index(int index) { return Get("", index); }
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)
  // Fails if the config and the contract disagree about which ports there are.
  absl::Status Validate() const;

 private:
  std::map<std::pair<std::string, int>, PacketType> missing_;
};

}  // namespace lissom

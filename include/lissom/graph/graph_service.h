// Objects that an application shares with all nodes of a graph.
#pragma once

#include <memory>
#include <string>
#include <utility>

namespace lissom {

// Declared once, in a header: `inline constexpr GraphService<Clock> kClockService("clock");`.
template <typename T>
struct GraphService {
  constexpr explicit GraphService(const char* unique_key) : key(unique_key) {}
  const char* key;
};

class ServiceRequest {
 public:
  // The graph may run without the service.
  ServiceRequest& Optional() {
    optional_ = true;
    return *this;
  }
  bool IsOptional() const { return optional_; }

 private:
  bool optional_ = false;
};

namespace graph {
[[noreturn]] void ThrowMissingService(const char* key);
}  // namespace graph

template <typename T>
class ServiceBinding {
 public:
  ServiceBinding(const char* key, std::shared_ptr<T> object)
      : key_(key), object_(std::move(object)) {}

  bool IsAvailable() const { return object_ != nullptr; }
  // Throws std::logic_error unless IsAvailable().
  T& GetObject() const {
    if (!IsAvailable()) graph::ThrowMissingService(key_);
    return *object_;
  }

 private:
  const char* key_;
  std::shared_ptr<T> object_;
};

}  // namespace lissom

// An immutable value of any type, shared between its copies, and a timestamp.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <typeinfo>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "lissom/graph/forward.h"
#include "lissom/graph/timestamp.h"

namespace lissom {

// The type as source code spells it.
std::string TypeName(const std::type_info& type);

namespace graph {

template <typename T>
concept ProtoMessage = std::is_convertible_v<const T*, const google::protobuf::Message*>;
template <typename T>
concept ProtoMessageVector =
    ProtoMessage<typename T::value_type> && std::is_same_v<T, std::vector<typename T::value_type>>;

using MessageList = std::vector<const google::protobuf::Message*>;

struct Payload {
  explicit Payload(const std::type_info& value_type) : type(&value_type) {}
  Payload(const Payload&) = delete;
  virtual ~Payload() = default;
  virtual const google::protobuf::Message* AsMessage() const = 0;
  virtual std::optional<MessageList> AsMessages() const = 0;

  std::atomic<int> references{1};
  bool owns_value = true;
  const std::type_info* type;
  const void* value = nullptr;
};

// `Storage` is the T itself, or whatever keeps it alive.
template <typename T, typename Storage>
struct TypedPayload final : Payload {
  template <typename... Args>
  explicit TypedPayload(Args&&... args)
      : Payload(typeid(T)), storage(std::forward<Args>(args)...) {}

  const google::protobuf::Message* AsMessage() const override {
    if constexpr (ProtoMessage<T>) return static_cast<const T*>(value);
    return nullptr;
  }
  std::optional<MessageList> AsMessages() const override {
    std::optional<MessageList> list;
    if constexpr (ProtoMessageVector<T>) {
      list.emplace();
      for (const auto& message : *static_cast<const T*>(value)) list->push_back(&message);
    }
    return list;
  }

  Storage storage;
};

}  // namespace graph

// Copying costs one atomic increment. Different threads may use different copies freely.
class Packet {
 public:
  Packet() = default;
  // Takes over the one reference of a new payload. See MakePacket and Adopt.
  explicit Packet(graph::Payload* payload) : payload_(payload) {}
  Packet(const Packet& other) : payload_(other.payload_), timestamp_(other.timestamp_) {
    if (payload_ != nullptr) payload_->references.fetch_add(1, std::memory_order_relaxed);
  }
  Packet(Packet&& other) noexcept
      : payload_(std::exchange(other.payload_, nullptr)),
        timestamp_(std::exchange(other.timestamp_, {})) {}
  Packet& operator=(Packet other) noexcept {
    std::swap(payload_, other.payload_);
    timestamp_ = other.timestamp_;
    return *this;
  }
  ~Packet() {
    if (payload_ != nullptr) Release(payload_);
  }

  // The same value at another time.
  Packet At(class Timestamp timestamp) const& { return Packet(*this).At(timestamp); }
  Packet At(class Timestamp timestamp) && {
    timestamp_ = timestamp;
    return std::move(*this);
  }

  class Timestamp Timestamp() const { return timestamp_; }
  bool IsEmpty() const { return payload_ == nullptr; }
  // typeid(void) for an empty packet.
  const std::type_info& Type() const { return IsEmpty() ? typeid(void) : *payload_->type; }

  template <typename T>
  bool Holds() const {
    return !IsEmpty() && *payload_->type == typeid(T);
  }
  template <typename T>
  absl::Status ValidateAsType() const {
    return Holds<T>() ? absl::OkStatus() : WrongType(typeid(T));
  }
  // Throws std::logic_error unless Holds<T>(). In a calculator, that fails the run.
  template <typename T>
  const T& Get() const {
    if (!Holds<T>()) ThrowWrongType(typeid(T));
    return *static_cast<const T*>(payload_->value);
  }

  // Moves the value out and empties the packet. Fails if anything else can see the value.
  template <typename T>
  absl::StatusOr<std::unique_ptr<T>> Consume() {
    if (!Holds<T>()) return WrongType(typeid(T));
    if (!IsSoleOwner()) return absl::FailedPreconditionError("the packet's value is shared");
    auto value = std::make_unique<T>(std::move(const_cast<T&>(Get<T>())));
    *this = Packet();
    return value;
  }
  template <typename T>
  absl::StatusOr<std::unique_ptr<T>> ConsumeOrCopy() {
    if (!Holds<T>() || IsSoleOwner()) return Consume<T>();
    return std::make_unique<T>(std::exchange(*this, Packet()).Get<T>());
  }

  // The value if it is a protobuf message, or else null.
  const google::protobuf::Message* AsMessage() const {
    return IsEmpty() ? nullptr : payload_->AsMessage();
  }
  // The elements, if the value is a std::vector of protobuf messages.
  std::optional<graph::MessageList> AsMessages() const {
    return IsEmpty() ? std::nullopt : payload_->AsMessages();
  }

  std::string DebugTypeName() const;
  std::string DebugString() const;

  // Whether both share one value. Timestamps are not compared.
  friend bool operator==(const Packet& a, const Packet& b) { return a.payload_ == b.payload_; }

 private:
  static void Release(graph::Payload* payload) noexcept;
  bool IsSoleOwner() const {
    return payload_->owns_value && payload_->references.load(std::memory_order_acquire) == 1;
  }
  absl::Status WrongType(const std::type_info& wanted) const;
  [[noreturn]] void ThrowWrongType(const std::type_info& wanted) const;

  graph::Payload* payload_ = nullptr;
  class Timestamp timestamp_;
};

// A packet holding T(args...), in one allocation. Its timestamp is unset.
template <typename T, typename... Args>
Packet MakePacket(Args&&... args) {
  auto* payload = new graph::TypedPayload<T, T>(std::forward<Args>(args)...);
  payload->value = std::addressof(payload->storage);
  return Packet(payload);
}

// A packet that owns `value`, which came from `new`. Null gives an empty packet.
template <typename T>
Packet Adopt(const T* value) {
  if (value == nullptr) return {};
  auto* payload = new graph::TypedPayload<T, std::unique_ptr<const T>>(value);
  payload->value = value;
  return Packet(payload);
}

// A packet that shares `value`, which must not change while the packet lives.
template <typename T>
Packet SharePacket(std::shared_ptr<T> value) {
  if (value == nullptr) return {};
  auto* payload =
      new graph::TypedPayload<std::remove_const_t<T>, std::shared_ptr<const T>>(std::move(value));
  payload->value = payload->storage.get();
  payload->owns_value = false;
  return Packet(payload);
}

// A packet that borrows `value`, which must outlive all of its copies.
template <typename T>
Packet PointToForeign(const T* value) {
  return SharePacket(std::shared_ptr<const T>(std::shared_ptr<void>(), value));
}

// A pointer to the packet's value that keeps it alive.
template <typename T>
std::shared_ptr<const T> SharedPtrWithPacket(Packet packet) {
  const T* value = &packet.Get<T>();
  return {std::make_shared<Packet>(std::move(packet)), value};
}

}  // namespace lissom

// Java's objects, as C++ sees them. Everything here reports failure by throwing; see errors.h.
#pragma once

#include <jni.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "jni/errors.h"

namespace lissom::jni {

// The calling thread's. A thread that Lissom started is attached to the VM until it ends.
JNIEnv& Env();

// Keeps an object alive for any thread.
using Global = std::shared_ptr<_jobject>;

// Owns a local reference, which may be null. A field is named as in the Kotlin class, and `type` is
// its class, as in "java/io/File".
class Object {
 public:
  Object() = default;
  // Takes over what a JNI function returned, and throws if that function did.
  explicit Object(jobject local) : local_(local) { CheckJava(); }
  static Object Share(jobject other) { return Object(Env().NewLocalRef(other)); }
  Object(Object&& other) noexcept : local_(other.release()) {}
  ~Object();

  explicit operator bool() const { return local_ != nullptr; }
  jobject get() const { return local_; }
  jobject release() { return std::exchange(local_, nullptr); }
  Global Keep() const;

  bool Bool(const char* field) const;
  int32_t Int(const char* field) const;
  int64_t Long(const char* field) const;
  float Float(const char* field) const;
  Object Field(const char* field, std::string_view type) const;
  // The Kotlin enum must list its values in the order of T's.
  template <typename T>
  T Enum(const char* field, std::string_view type) const {
    return static_cast<T>(Field(field, type).Ordinal());
  }

  // Of any array, and of an array of objects.
  int32_t Length() const;
  Object At(int32_t index) const;
  void Set(int32_t index, const Object& element) const;

  // Of toString(), in standard UTF-8 rather than JNI's.
  std::string Text() const;
  // All of a direct buffer. Empty for other objects.
  std::span<uint8_t> Memory() const;

 private:
  jfieldID Find(const char* field, const char* signature) const;
  int32_t Ordinal() const;

  jobject local_ = nullptr;
};

// A method or constructor, declared at namespace scope. It is looked up as the library loads, since
// other threads cannot see the app's classes.
class Method {
 public:
  Method(const char* owner, const char* name, const char* signature);
  Method(const Method&) = delete;
  static void FindAll();

  jclass owner() const { return owner_; }
  template <typename... Args>
  Object New(const Args&... args) const {
    return Object(Env().NewObject(owner_, id_, Raw(args)...));
  }
  template <typename... Args>
  Object Call(jobject self, const Args&... args) const {
    return Object(Env().CallObjectMethod(self, id_, Raw(args)...));
  }
  template <typename... Args>
  Object CallStatic(const Args&... args) const {
    return Object(Env().CallStaticObjectMethod(owner_, id_, Raw(args)...));
  }
  template <typename... Args>
  void CallVoid(jobject self, const Args&... args) const {
    Env().CallVoidMethod(self, id_, Raw(args)...);
    CheckJava();
  }
  // For a method without parameters that returns a number: `CallFor(&JNIEnv::CallIntMethodA,
  // self)`.
  template <typename T>
  T CallFor(T (JNIEnv::*call)(jobject, jmethodID, const jvalue*), const Object& self) const {
    const T result = (Env().*call)(self.get(), id_, nullptr);
    CheckJava();
    return result;
  }

 private:
  static jobject Raw(const Object& object) { return object.get(); }
  template <typename T>
    requires std::is_arithmetic_v<T>
  static T Raw(T number) {
    return number;
  }

  const char* owner_name_;
  const char* name_;
  const char* signature_;  // That of a static method starts with "static ".
  jclass owner_ = nullptr;
  jmethodID id_ = nullptr;
};

// Bytes that are not UTF-8 become U+FFFD.
Object NewString(std::string_view text);
Object NewArray(std::span<const uint8_t> values);
Object NewArray(std::span<const int32_t> values);
Object NewArray(std::span<const float> values);
Object NewObjectArray(size_t length);
Object AsList(const Object& array);

// A java.util.List of `convert(value)`.
template <typename Values, typename Convert>
Object NewList(const Values& values, Convert convert) {
  const Object array = NewObjectArray(std::size(values));
  int32_t index = 0;
  for (const auto& value : values) array.Set(index++, convert(value));
  return AsList(array);
}

// Copies the first `bytes` bytes of an array of numbers, which must have that many, in or out.
void CopyFromArray(const Object& array, void* to, size_t bytes);
void CopyToArray(const void* from, const Object& array, size_t bytes);

}  // namespace lissom::jni

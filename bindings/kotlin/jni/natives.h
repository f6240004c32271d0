// Makes C++ functions the bodies of the external functions in Native.kt.
#pragma once

#include <string>
#include <type_traits>

#include "jni/java.h"

namespace lissom::jni {
namespace internal {

// How a parameter or result crosses over. An Object is `Any?` in Kotlin.
template <typename T>
struct Crossing;

template <typename T, typename JavaType, char kLetter>
struct NumberCrossing {
  using Java = JavaType;
  static std::string Signature() { return {kLetter}; }
  static T In(Java value) { return value; }
  static Java Out(T value) { return value; }
};
template <>
struct Crossing<bool> : NumberCrossing<bool, jboolean, 'Z'> {};
template <>
struct Crossing<int32_t> : NumberCrossing<int32_t, jint, 'I'> {};
template <>
struct Crossing<int64_t> : NumberCrossing<int64_t, jlong, 'J'> {};

template <>
struct Crossing<void> {
  using Java = void;
  static std::string Signature() { return "V"; }
};
template <>
struct Crossing<Object> {
  using Java = jobject;
  static std::string Signature() { return "Ljava/lang/Object;"; }
  static Object In(jobject value) { return Object::Share(value); }
  static jobject Out(Object value) { return value.release(); }
};
template <typename T>
struct Crossing<const T&> : Crossing<T> {};

template <auto kFunction>
struct Entry;

template <typename Return, typename... Args, Return (*kFunction)(Args...)>
struct Entry<kFunction> {
  using Java = typename Crossing<Return>::Java;

  static std::string Signature() {
    return (std::string("(") + ... + Crossing<Args>::Signature()) + ")" +
           Crossing<Return>::Signature();
  }
  static Java Call(JNIEnv*, jclass, typename Crossing<Args>::Java... args) noexcept {
    try {
      if constexpr (std::is_void_v<Return>) {
        return kFunction(Crossing<Args>::In(args)...);
      } else {
        return Crossing<Return>::Out(kFunction(Crossing<Args>::In(args)...));
      }
    } catch (...) {
      PassToJava();
      return Java();
    }
  }
};

}  // namespace internal

class Native {
 public:
  Native(const char* name, std::string signature, void* function);
  // Fails unless Native.kt declares each with the same types.
  static void RegisterAll();
};

}  // namespace lissom::jni

// At namespace scope: `LISSOM_NATIVE(interpreterInvoke, Invoke);`.
#define LISSOM_NATIVE(name, function)                               \
  const ::lissom::jni::Native name(                                 \
      #name, ::lissom::jni::internal::Entry<function>::Signature(), \
      reinterpret_cast<void*>(::lissom::jni::internal::Entry<function>::Call))

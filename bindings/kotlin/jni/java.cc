#include "jni/java.h"

#include <cstring>
#include <new>
#include <vector>

#include "jni/natives.h"

namespace lissom::jni {
namespace {

JavaVM* vm = nullptr;

std::vector<Method*>& Methods() {
  static std::vector<Method*> methods;
  return methods;
}

Method kNewString("java/lang/String", "<init>", "([BLjava/lang/String;)V");
Method kGetBytes("java/lang/String", "getBytes", "(Ljava/lang/String;)[B");
Method kToString("java/lang/Object", "toString", "()Ljava/lang/String;");
Method kOrdinal("java/lang/Enum", "ordinal", "()I");
Method kAsList("java/util/Arrays", "asList", "static ([Ljava/lang/Object;)Ljava/util/List;");

Object Utf8() { return Object(Env().NewStringUTF("UTF-8")); }

// The JDK's header declares the first parameter as void**, and Android's as JNIEnv**.
template <typename Pointer>
JNIEnv* Attach(jint (JavaVM::*attach)(Pointer*, void*)) {
  Pointer env = nullptr;
  if ((vm->*attach)(&env, nullptr) != JNI_OK) throw std::bad_alloc();
  return static_cast<JNIEnv*>(env);
}

template <typename Array, typename T>
Object Filled(Array (JNIEnv::*make)(jsize), std::span<const T> values) {
  Object array((Env().*make)(static_cast<jsize>(values.size())));
  CopyToArray(values.data(), array, values.size_bytes());
  return array;
}

template <typename Use>
void WithElements(const Object& array, size_t bytes, jint mode, Use use) {
  if (bytes == 0) return;
  JNIEnv& env = Env();
  auto* const raw = static_cast<jarray>(array.get());
  void* const elements = env.GetPrimitiveArrayCritical(raw, nullptr);
  if (elements == nullptr) throw std::bad_alloc();
  use(elements);
  env.ReleasePrimitiveArrayCritical(raw, elements, mode);
}

}  // namespace

JNIEnv& Env() {
  void* env = nullptr;
  if (vm->GetEnv(&env, JNI_VERSION_1_6) == JNI_OK) return *static_cast<JNIEnv*>(env);
  // As a daemon, so that an object which was never closed does not keep the program from ending.
  JNIEnv* const attached = Attach(&JavaVM::AttachCurrentThreadAsDaemon);
  thread_local const struct Detacher {
    ~Detacher() { vm->DetachCurrentThread(); }
  } detacher;
  return *attached;
}

Object::~Object() {
  if (local_ != nullptr) Env().DeleteLocalRef(local_);
}

Global Object::Keep() const {
  if (local_ == nullptr) return nullptr;
  jobject global = Env().NewGlobalRef(local_);
  if (global == nullptr) throw std::bad_alloc();
  return {global, [](jobject kept) { Env().DeleteGlobalRef(kept); }};
}

jfieldID Object::Find(const char* field, const char* signature) const {
  Require(local_ != nullptr, "an argument is null");
  const Object type(Env().GetObjectClass(local_));
  jfieldID id = Env().GetFieldID(static_cast<jclass>(type.get()), field, signature);
  CheckJava();
  return id;
}

bool Object::Bool(const char* field) const {
  return Env().GetBooleanField(local_, Find(field, "Z")) == JNI_TRUE;
}
int32_t Object::Int(const char* field) const { return Env().GetIntField(local_, Find(field, "I")); }
int64_t Object::Long(const char* field) const {
  return Env().GetLongField(local_, Find(field, "J"));
}
float Object::Float(const char* field) const {
  return Env().GetFloatField(local_, Find(field, "F"));
}

Object Object::Field(const char* field, std::string_view type) const {
  const std::string signature =
      type.starts_with('[') ? std::string(type) : "L" + std::string(type) + ";";
  return Object(Env().GetObjectField(local_, Find(field, signature.c_str())));
}

int32_t Object::Ordinal() const { return kOrdinal.CallFor(&JNIEnv::CallIntMethodA, *this); }

int32_t Object::Length() const { return Env().GetArrayLength(static_cast<jarray>(local_)); }

Object Object::At(int32_t index) const {
  return Object(Env().GetObjectArrayElement(static_cast<jobjectArray>(local_), index));
}

void Object::Set(int32_t index, const Object& element) const {
  Env().SetObjectArrayElement(static_cast<jobjectArray>(local_), index, element.get());
  CheckJava();
}

std::string Object::Text() const {
  Require(local_ != nullptr, "a string is null");
  const Object bytes = kGetBytes.Call(kToString.Call(local_).get(), Utf8());
  std::string text(bytes.Length(), '\0');
  CopyFromArray(bytes, text.data(), text.size());
  return text;
}

std::span<uint8_t> Object::Memory() const {
  const jlong capacity = local_ != nullptr ? Env().GetDirectBufferCapacity(local_) : 0;
  if (capacity <= 0) return {};
  auto* const data = static_cast<uint8_t*>(Env().GetDirectBufferAddress(local_));
  return {data, data != nullptr ? static_cast<size_t>(capacity) : 0};
}

Method::Method(const char* owner, const char* name, const char* signature)
    : owner_name_(owner), name_(name), signature_(signature) {
  Methods().push_back(this);
}

void Method::FindAll() {
  constexpr std::string_view kStatic = "static ";
  for (Method* method : Methods()) {
    const Object owner(Env().FindClass(method->owner_name_));
    method->owner_ = static_cast<jclass>(Env().NewGlobalRef(owner.get()));
    method->id_ = std::string_view(method->signature_).starts_with(kStatic)
                      ? Env().GetStaticMethodID(method->owner_, method->name_,
                                                method->signature_ + kStatic.size())
                      : Env().GetMethodID(method->owner_, method->name_, method->signature_);
    CheckJava();
  }
}

Object NewString(std::string_view text) {
  return kNewString.New(Filled(&JNIEnv::NewByteArray, std::span(text)), Utf8());
}
Object NewArray(std::span<const uint8_t> values) { return Filled(&JNIEnv::NewByteArray, values); }
Object NewArray(std::span<const int32_t> values) { return Filled(&JNIEnv::NewIntArray, values); }
Object NewArray(std::span<const float> values) { return Filled(&JNIEnv::NewFloatArray, values); }

Object NewObjectArray(size_t length) {
  return Object(Env().NewObjectArray(static_cast<jsize>(length), kToString.owner(), nullptr));
}

Object AsList(const Object& array) { return kAsList.CallStatic(array); }

void CopyFromArray(const Object& array, void* to, size_t bytes) {
  WithElements(array, bytes, JNI_ABORT, [&](void* from) { std::memcpy(to, from, bytes); });
}

void CopyToArray(const void* from, const Object& array, size_t bytes) {
  WithElements(array, bytes, 0, [&](void* to) { std::memcpy(to, from, bytes); });
}

}  // namespace lissom::jni

// The exception of a look-up that failed is left for System.loadLibrary to throw.
extern "C" JNIEXPORT jint JNI_OnLoad(JavaVM* vm, void*) {
  lissom::jni::vm = vm;
  try {
    lissom::jni::Method::FindAll();
    lissom::jni::Native::RegisterAll();
  } catch (...) {
    return JNI_ERR;
  }
  return JNI_VERSION_1_6;
}

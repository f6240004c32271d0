#include "jni/errors.h"

#include <exception>
#include <new>

#include "jni/java.h"

namespace lissom::jni {
namespace {

constexpr char kFromMessage[] = "(Ljava/lang/String;)V";
Method kIllegalArgument("java/lang/IllegalArgumentException", "<init>", kFromMessage);
Method kIllegalState("java/lang/IllegalStateException", "<init>", kFromMessage);
Method kLissomException("lissom/LissomException", "<init>", kFromMessage);
Method kOutOfMemory("java/lang/OutOfMemoryError", "<init>", kFromMessage);

const Method& ExceptionFor(StatusCode code) {
  if (code == StatusCode::kInvalidArgument) return kIllegalArgument;
  return code == StatusCode::kFailedPrecondition ? kIllegalState : kLissomException;
}

void Throw(const Method& type, std::string_view message) {
  Env().Throw(static_cast<jthrowable>(type.New(NewString(message)).get()));
}

}  // namespace

void CheckJava() {
  if (Env().ExceptionCheck() == JNI_TRUE) throw JavaException();
}

void Fail(const Status& status) { throw Failure{status.code(), std::string(status.message())}; }

void PassToJava() noexcept {
  if (Env().ExceptionCheck() == JNI_TRUE) return;
  try {
    try {
      throw;
    } catch (const Failure& failure) {
      Throw(ExceptionFor(failure.code), failure.message);
    } catch (const std::bad_alloc&) {
      throw;
    } catch (const std::exception& error) {
      Throw(kLissomException, error.what());
    }
  } catch (...) {
    if (Env().ExceptionCheck() == JNI_FALSE) Env().ThrowNew(kOutOfMemory.owner(), "in Lissom");
  }
}

}  // namespace lissom::jni

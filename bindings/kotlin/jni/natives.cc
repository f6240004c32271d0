#include "jni/natives.h"

#include <utility>
#include <vector>

namespace lissom::jni {
namespace {

struct Registration {
  std::string name;
  std::string signature;
  void* function;
};

std::vector<Registration>& Registrations() {
  static std::vector<Registration> registrations;
  return registrations;
}

}  // namespace

Native::Native(const char* name, std::string signature, void* function) {
  Registrations().push_back({name, std::move(signature), function});
}

void Native::RegisterAll() {
  const Object owner(Env().FindClass("lissom/Native"));
  for (auto& [name, signature, function] : Registrations()) {
    const JNINativeMethod method = {name.data(), signature.data(), function};
    Env().RegisterNatives(static_cast<jclass>(owner.get()), &method, 1);
    CheckJava();
  }
}

}  // namespace lissom::jni

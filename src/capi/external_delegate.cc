// Delegates that a shared library provides.

#include "tensorflow/lite/delegates/external/external_delegate.h"

#include <dlfcn.h>

#include <algorithm>
#include <list>
#include <memory>
#include <mutex>
#include <string>

#include "capi/errors.h"
#include "tensorflow/lite/delegates/external/external_delegate_interface.h"

using namespace lissom;
using namespace lissom::capi;

namespace {

struct CloseLibrary {
  void operator()(void* library) const { dlclose(library); }
};

struct Plugin {
  std::unique_ptr<void, CloseLibrary> library;
  decltype(&tflite_plugin_destroy_delegate) destroy = nullptr;
  TfLiteDelegate* delegate = nullptr;
};

// Callers get the plugin's own delegate, so that it is the one its nodes and tensors name. This
// finds the library again when they delete it. Never destroyed, as they may do that during exit.
struct Registry {
  std::mutex mutex;
  std::list<Plugin> plugins;
};
Registry& TheRegistry() {
  static auto* const registry = new Registry;
  return *registry;
}

Status Load(const TfLiteExternalDelegateOptions& options, Plugin& plugin) {
  LISSOM_ENSURE(options.count >= 0 && options.count <= kExternalDelegateMaxOptions,
                "the option count {} is out of range", options.count);
  plugin.library.reset(dlopen(options.lib_path, RTLD_LAZY | RTLD_LOCAL));
  if (plugin.library == nullptr) return NotFound("{}", dlerror());
  const auto create = reinterpret_cast<decltype(&tflite_plugin_create_delegate)>(
      dlsym(plugin.library.get(), "tflite_plugin_create_delegate"));
  plugin.destroy = reinterpret_cast<decltype(plugin.destroy)>(
      dlsym(plugin.library.get(), "tflite_plugin_destroy_delegate"));
  LISSOM_ENSURE(create != nullptr && plugin.destroy != nullptr,
                "{} does not export the functions of an external delegate", options.lib_path);
  // The callback has no user data to say where the message should go.
  thread_local std::string* reason = nullptr;
  std::string text = "it gave no reason";
  reason = &text;
  plugin.delegate = create(options.keys, options.values, options.count, [](const char* message) {
    if (message != nullptr && reason != nullptr) *reason = message;
  });
  reason = nullptr;
  LISSOM_ENSURE(plugin.delegate != nullptr, "{} made no delegate: {}", options.lib_path, text);
  return OkStatus();
}

}  // namespace

TfLiteExternalDelegateOptions TfLiteExternalDelegateOptionsDefault(const char* lib_path) {
  return {.lib_path = lib_path, .insert = TfLiteExternalDelegateOptionsInsert};
}

TfLiteStatus TfLiteExternalDelegateOptionsInsert(TfLiteExternalDelegateOptions* options,
                                                 const char* key, const char* value) {
  if (options == nullptr || key == nullptr || value == nullptr) return NullArgument();
  if (options->count < 0 || options->count >= kExternalDelegateMaxOptions) {
    return Reporter().Report(
        ResourceExhausted("more than {} options", kExternalDelegateMaxOptions));
  }
  options->keys[options->count] = key;
  options->values[options->count++] = value;
  return kTfLiteOk;
}

TfLiteDelegate* TfLiteExternalDelegateCreate(const TfLiteExternalDelegateOptions* options) {
  TfLiteDelegate* delegate = nullptr;
  Reporter().Run([&] {
    LISSOM_ENSURE(options != nullptr && options->lib_path != nullptr, "no library is named");
    Registry& registry = TheRegistry();
    std::list<Plugin> loaded(1);
    LISSOM_TRY(Load(*options, loaded.front()));
    delegate = loaded.front().delegate;
    const std::scoped_lock lock(registry.mutex);
    registry.plugins.splice(registry.plugins.end(), loaded);
    return OkStatus();
  });
  return delegate;
}

void TfLiteExternalDelegateDelete(TfLiteDelegate* delegate) {
  Reporter().Run([&] {
    Registry& registry = TheRegistry();
    std::unique_lock lock(registry.mutex);
    const auto found = std::ranges::find(registry.plugins, delegate, &Plugin::delegate);
    if (found == registry.plugins.end()) return OkStatus();
    const Plugin plugin = std::move(*found);
    registry.plugins.erase(found);
    lock.unlock();
    plugin.destroy(delegate);
    return OkStatus();
  });
}

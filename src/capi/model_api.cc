// Versions and models.

#include "capi/interpreter.h"

using namespace lissom;
using namespace lissom::capi;

namespace {

template <typename Load>
TfLiteModel* CreateModel(const void* source, Reporter reporter, Load load) {
  TfLiteModel* model = nullptr;
  reporter.Run([&] {
    LISSOM_ENSURE(source != nullptr, "the model is null");
    LISSOM_ASSIGN(ModelFile file, load());
    model = new TfLiteModel{std::move(file)};
    return OkStatus();
  });
  return model;
}

}  // namespace

const char* TfLiteVersion() { return "2.19.0"; }
const char* TfLiteExtensionApisVersion() { return TfLiteVersion(); }
int TfLiteSchemaVersion() { return 3; }
const char* LissomVersion() { return LISSOM_VERSION; }

TfLiteModel* TfLiteModelCreate(const void* data, size_t size) {
  return TfLiteModelCreateWithErrorReporter(data, size, nullptr, nullptr);
}

TfLiteModel* TfLiteModelCreateWithErrorReporter(const void* data, size_t size,
                                                LissomErrorReporter reporter, void* user_data) {
  return CreateModel(data, {reporter, user_data},
                     [&] { return ModelFile::Borrow({static_cast<const uint8_t*>(data), size}); });
}

TfLiteModel* TfLiteModelCreateFromFile(const char* path) {
  return TfLiteModelCreateFromFileWithErrorReporter(path, nullptr, nullptr);
}

TfLiteModel* TfLiteModelCreateFromFileWithErrorReporter(const char* path,
                                                        LissomErrorReporter reporter,
                                                        void* user_data) {
  return CreateModel(path, {reporter, user_data}, [&] { return ModelFile::Open(path); });
}

void TfLiteModelDelete(TfLiteModel* model) { delete model; }

#include "support/paths.h"

#include <cstdlib>
#include <filesystem>

namespace lissom::testing {

std::string ModelPath(const std::string& name) { return LISSOM_MODEL_DIR "/" + name; }

std::string CorpusPath(const std::string& relative) {
  const char* root = std::getenv("LISSOM_CORPUS");
  return std::string(root != nullptr ? root : LISSOM_SOURCE_DIR "/../shared/corpus") + "/" +
         relative;
}

bool HasCorpus() { return std::filesystem::exists(CorpusPath("SOURCES.tsv")); }

}  // namespace lissom::testing

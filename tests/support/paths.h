#pragma once

#include <string>

namespace lissom::testing {

// A file that `make setup` downloaded, by its upstream name.
std::string ModelPath(const std::string& name);

// A file under $LISSOM_CORPUS, such as "faces/astronaut.png".
std::string CorpusPath(const std::string& relative);
bool HasCorpus();

}  // namespace lissom::testing

#define LISSOM_SKIP_WITHOUT_CORPUS() \
  if (!::lissom::testing::HasCorpus()) GTEST_SKIP() << "no corpus; set LISSOM_CORPUS"

// Subgraph configs that a user has added, or keeps under root folders.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "lissom/graph/graph_file.h"

namespace lissom::graph {

class SubgraphLibrary {
 public:
  void AddRoot(std::string folder) { roots_.push_back(std::move(folder)); }
  const std::vector<std::string>& roots() const { return roots_; }
  absl::Status Add(const GraphFile& file);

  // The config that declares `type`, or null. With `by_file_name`, the one whose file is named
  // after it: face_mesh.pbtxt for "FaceMesh".
  absl::StatusOr<const GraphFile*> Find(const std::string& type, bool by_file_name);
  // The types seen so far.
  std::vector<std::string> Types() const;
  const std::vector<std::string>& paths_loaded() const { return paths_loaded_; }

 private:
  using PathsByType = std::map<std::string, std::vector<std::string>>;
  struct RootIndex {
    PathsByType declared;
    PathsByType named;
  };

  static absl::StatusOr<RootIndex> Scan(const std::string& root);

  std::vector<std::string> roots_;
  std::vector<RootIndex> indices_;  // For the roots scanned so far.
  std::map<std::string, GraphFile> files_;
  std::vector<std::string> paths_loaded_;
};

}  // namespace lissom::graph

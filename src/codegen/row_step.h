#pragma once

#include <string>
#include <string_view>

#include "codegen/builder.h"

namespace lissom::codegen {

// Builds a step that computes output 0 from one input, by rows.
struct RowStep {
  // For one image, and a window that moves down it.
  static RowStep Windowed(const Site& site, const ops::WindowAxis& window);
  // For `count` rows, each of which depends only on the same row of input `index`.
  static RowStep Independent(const Site& site, int32_t count, int index = 0);
  // The same for an input of the output's shape. The kernel must go through memory upwards.
  static RowStep Elementwise(const Site& site, int index);

  // The same for two such inputs. The one that was computed last is taken by rows, so that it may
  // never exist whole.
  static RowStep Binary(const Site& site);

  // For the body of an Independent step: where the input's row `rows.begin` is.
  std::string InputRow(std::string_view type) const;
  // The same for input `index` of a Binary step.
  std::string OperandRow(int index) const;
  // The name of the layer's parameters.
  std::string layer() const { return "k" + site.name(); }

  // `body` is that of a RowFunction, without the last line break.
  void Add(const std::string& definitions, const std::string& body) const;

  const Site& site;
  RowKernel kernel;
  int input = 0;
  int32_t input_row_elements = 0;
  BufferId also_read = kNoBuffer;
};

// Whether input 0 and output 0 are one image each, with at least one value.
bool MapsOneImage(const Site& site);

// Whether both inputs have the output's shape, with at least one value.
bool HasEqualOperands(const Site& site);

// Whether input 1, and input 2 if there is one, are dense constants, and no tensor is empty.
bool HasPlainWeights(const Site& site);

}  // namespace lissom::codegen

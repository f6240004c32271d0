// The memory plan and the constants of a compiled model.

#include <algorithm>
#include <string>

#include "codegen/emit.h"
#include "codegen/text.h"

namespace lissom::codegen {
namespace {

std::string Comment(const std::string& note) { return note.empty() ? "\n" : "  // " + note + "\n"; }

std::string Declarator(const Buffer& constant) {
  // C++ has no empty arrays.
  return Cat("const ", constant.element, " ", constant.name, "[",
             std::max<size_t>(constant.count, 1), "]");
}

std::string Address(const Buffer& buffer, const std::string& place, const std::string& note) {
  return Cat("inline constexpr void* ", buffer.name, " = ", place, ";", Comment(note));
}

// The addresses of the buffers in one space.
std::string Addresses(const Emission& emission, Space space, std::string_view base) {
  std::string text;
  const std::vector<Buffer>& buffers = emission.program.buffers;
  for (size_t id = 0; id < buffers.size(); ++id) {
    const Buffer& buffer = buffers[id];
    const Slot& slot = emission.plan.slots[id];
    if (buffer.same_as != kNoBuffer) {
      if (space != Space::kState) continue;
      const Slot& state = emission.plan.slots[buffer.same_as];
      text += Address(buffer, Cat(base, " + ", state.offset),
                      Cat("in ", buffers[buffer.same_as].name, ": ", buffer.note));
    } else if (buffer.space == space &&
               (slot.bytes != 0 || buffer.bytes == 0 || !buffer.note.empty())) {
      const std::string rows = Cat(slot.rows, slot.rows == 1 ? " row of " : " rows of ");
      text += Address(buffer, Cat(base, " + ", slot.offset),
                      Cat(slot.bytes, " bytes", buffer.note.empty() ? "" : ": ",
                          slot.rows != 0 ? rows : "", buffer.note));
    }
  }
  return text;
}

}  // namespace

void EmitData(const Emission& emission, Files& files) {
  std::string header = Cat("//", kBanner, " Where every tensor is.\n#pragma once\n\n",
                           "#include <cstdint>\n\nnamespace lissom::compiled {\n\n");
  std::string source =
      Cat("//", kBanner, " The model's memory and constants.\n\n#include \"", emission.name,
          "_data.h\"\n\n#include <bit>\n#include <cmath>\n\n", "namespace lissom::compiled {\n\n");
  const auto add_space = [&](Space space, std::string_view base, size_t bytes, const char* note) {
    const std::string addresses = Addresses(emission, space, base);
    if (addresses.empty()) return;
    const std::string declarator =
        Cat("unsigned char ", base, "[", std::max<size_t>(bytes, 1), "];\n");
    header += Cat("// ", note, "\nextern ", declarator, addresses, "\n");
    source += Cat("alignas(8) ", declarator);
  };
  add_space(Space::kArena, "arena", emission.plan.arena_bytes, "Shared by the steps in turn.");
  add_space(Space::kState, "state", emission.plan.state_bytes, "Kept between inferences.");

  header += "// In flash.\n";
  for (const Buffer& buffer : emission.program.buffers) {
    if (buffer.space != Space::kConstant) continue;
    header += Cat("extern ", Declarator(buffer), ";", Comment(buffer.note));
    source += Cat("\nalignas(", buffer.alignment, ") constinit ", Declarator(buffer), " = ");
    source.append(buffer.values).append(";\n");
  }
  const std::string_view end = "\n}  // namespace lissom::compiled\n";
  files[emission.name + "_data.h"] = std::move(header.append(end));
  files[emission.name + "_data.cc"] = std::move(source.append(end));
}

}  // namespace lissom::codegen

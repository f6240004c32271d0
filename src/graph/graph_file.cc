#include "lissom/graph/graph_file.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <memory>

#include "absl/strings/ascii.h"
#include "google/protobuf/io/tokenizer.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "google/protobuf/text_format.h"
#include "graph/config_text.h"
#include "graph/errors.h"
#include "lissom/graph/status_macros.h"

namespace lissom {
namespace {

using google::protobuf::TextFormat;
using google::protobuf::io::ArrayInputStream;
using google::protobuf::io::Tokenizer;
using graph::Invalid;

constexpr size_t kMaxConfigBytes = size_t{16} << 20;
constexpr int kMaxMessageDepth = 100;

class FirstError : public google::protobuf::io::ErrorCollector {
 public:
  void AddError(int line, int column, const std::string& message) override {
    if (!text.empty()) return;
    text = line < 0 ? ": " + message : absl::StrCat(":", line + 1, ":", column + 1, ": ", message);
  }

  std::string text;
};

ArrayInputStream WithoutByteOrderMark(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  return {text.data(), static_cast<int>(text.size())};
}

absl::Status TooLarge(const std::string& name) {
  return absl::ResourceExhaustedError(
      absl::StrCat(name, ": a config may have at most ", kMaxConfigBytes >> 20, " MiB"));
}

absl::Status Parse(std::string_view text, google::protobuf::Message* message,
                   const std::string& name, TextFormat::ParseInfoTree* locations) {
  if (text.size() > kMaxConfigBytes) return TooLarge(name);
  FirstError error;
  TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  parser.WriteLocationsTo(locations);
  parser.SetRecursionLimit(kMaxMessageDepth);
  ArrayInputStream input = WithoutByteOrderMark(text);
  return parser.Parse(&input, message) ? absl::OkStatus() : Invalid(name, error.text);
}

// Protobuf records one place for a whole `[a, b]` list, so lines are given only if there is none.
std::vector<int> Lines(const CalculatorGraphConfig& config, const char* field_name,
                       const TextFormat::ParseInfoTree& locations) {
  const auto* field = config.GetDescriptor()->FindFieldByName(field_name);
  std::vector<int> lines(config.GetReflection()->FieldSize(config, field));
  for (size_t i = 0; i < lines.size(); ++i) {
    lines[i] = locations.GetLocation(field, static_cast<int>(i)).line + 1;
    if (lines[i] == 0) return {};
  }
  return lines;
}

// Every node of a binary config has a control character as the tag of its `calculator`.
bool IsBinary(std::string_view bytes) {
  return std::ranges::any_of(
      bytes, [](char c) { return absl::ascii_iscntrl(c) && !absl::ascii_isspace(c); });
}

}  // namespace

absl::StatusOr<std::string> graph::ReadConfigFile(const std::string& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rb"), std::fclose);
  if (file == nullptr) return absl::ErrnoToStatus(errno, path);
  std::string bytes;
  char block[1 << 14];
  while (const size_t count = std::fread(block, 1, sizeof block, file.get())) {
    bytes.append(block, count);
    if (bytes.size() > kMaxConfigBytes) return TooLarge(path);
  }
  if (std::ferror(file.get()) != 0) return absl::ErrnoToStatus(errno, path);
  // Protobuf ends a comment only at a line feed.
  if (bytes.find('\n') == std::string::npos && !IsBinary(bytes))
    std::ranges::replace(bytes, '\r', '\n');
  return bytes;
}

std::string graph::FindConfigType(std::string_view text) {
  FirstError ignored;
  ArrayInputStream input = WithoutByteOrderMark(text);
  Tokenizer tokens(&input, &ignored);
  tokens.set_comment_style(Tokenizer::SH_COMMENT_STYLE);
  for (int depth = 0; tokens.Next();) {
    const std::string& token = tokens.current().text;
    depth += (token == "{" || token == "<") - (token == "}" || token == ">");
    if (depth == 0 && token == ":" && tokens.previous().text == "type" && tokens.Next() &&
        tokens.current().type == Tokenizer::TYPE_STRING) {
      std::string type;
      Tokenizer::ParseString(tokens.current().text, &type);
      return type;
    }
  }
  return "";
}

absl::Status ParseTextProto(std::string_view text, google::protobuf::Message* message,
                            const std::string& name) {
  return Parse(text, message, name, nullptr);
}

absl::StatusOr<GraphFile> ParseGraphText(std::string_view text, std::string name) {
  GraphFile file;
  file.name = std::move(name);
  TextFormat::ParseInfoTree locations;
  MP_RETURN_IF_ERROR(Parse(text, &file.config, file.name, &locations));
  file.node_lines = Lines(file.config, "node", locations);
  file.input_stream_lines = Lines(file.config, "input_stream", locations);
  file.output_stream_lines = Lines(file.config, "output_stream", locations);
  file.output_side_packet_lines = Lines(file.config, "output_side_packet", locations);
  return file;
}

absl::StatusOr<GraphFile> LoadGraphFile(const std::string& path) {
  MP_ASSIGN_OR_RETURN(const std::string bytes, graph::ReadConfigFile(path));
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    return Invalid(path, ": the file is UTF-16; save it as UTF-8");
  }
  if (!IsBinary(bytes)) return ParseGraphText(bytes, path);
  GraphFile file;
  file.name = path;
  if (!file.config.ParseFromString(bytes)) {
    return Invalid(path, ": not a graph config, in text or in binary");
  }
  return file;
}

}  // namespace lissom

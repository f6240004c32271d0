#include "graph/options.h"

#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "google/protobuf/io/tokenizer.h"
#include "google/protobuf/text_format.h"
#include "graph/errors.h"
#include "lissom/graph/status_macros.h"

namespace lissom {
namespace graph {
namespace {

using google::protobuf::Any;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::RepeatedPtrField;
using google::protobuf::TextFormat;

std::unique_ptr<Message> Clone(const Message& message) {
  std::unique_ptr<Message> copy(message.New());
  copy->CopyFrom(message);
  return copy;
}

// The message-typed extensions that are set.
std::vector<const FieldDescriptor*> Extensions(const Message& holder) {
  std::vector<const FieldDescriptor*> fields;
  holder.GetReflection()->ListFields(holder, &fields);
  std::erase_if(fields, [](const FieldDescriptor* field) {
    return !field->is_extension() || field->is_repeated() || field->message_type() == nullptr;
  });
  return fields;
}

absl::StatusOr<OptionList> Unpack(const Message& holder, const RepeatedPtrField<Any>& packed) {
  const auto& unknown = holder.GetReflection()->GetUnknownFields(holder);
  if (!unknown.empty()) {
    return Invalid("the program has no options with extension number ", unknown.field(0).number());
  }
  OptionList options;
  for (const FieldDescriptor* field : Extensions(holder)) {
    options.push_back(Clone(holder.GetReflection()->GetMessage(holder, field)));
  }
  for (const Any& any : packed) {
    const std::string name = any.type_url().substr(any.type_url().rfind('/') + 1);
    const auto* type =
        google::protobuf::DescriptorPool::generated_pool()->FindMessageTypeByName(name);
    if (type == nullptr) return Invalid("the program has no options of type ", Quoted(name));
    options.push_back(
        Clone(*google::protobuf::MessageFactory::generated_factory()->GetPrototype(type)));
    if (!options.back()->ParseFromString(any.value())) {
      return Invalid("the options of type ", Quoted(name), " are damaged");
    }
  }
  return options;
}

// Writes back what UnpackOptions gave, and any messages added after them.
void Repack(const OptionList& options, NodeConfig* node) {
  auto next = options.begin();
  for (const FieldDescriptor* field : Extensions(node->options())) {
    node->options()
        .GetReflection()
        ->MutableMessage(node->mutable_options(), field)
        ->CopyFrom(**next++);
  }
  node->clear_node_options();
  for (; next != options.end(); ++next) node->add_node_options()->PackFrom(**next);
}

// One side of an option_value: "[options/][[type]/]field/index/field...".
struct OptionPath {
  explicit OptionPath(const std::string& text) : steps(absl::StrSplit(text, '/')) {
    if (absl::AsciiStrToLower(steps[0]) == "options") steps.erase(steps.begin());
    if (!steps.empty() && steps[0].starts_with('[') && steps[0].ends_with(']')) {
      type = steps[0].substr(1, steps[0].size() - 2);
      steps.erase(steps.begin());
    }
  }

  // The message of the named type, or else the first.
  Message* Root(const OptionList& options) const {
    for (const auto& message : options) {
      if (type.empty() || message->GetTypeName() == type) return message.get();
    }
    return nullptr;
  }

  std::vector<std::string> steps;
  std::string type;
};

// A field of `message`, or `message` itself if `field` is null.
struct Place {
  Message* message;
  const FieldDescriptor* field = nullptr;
  int index = -1;  // One element of a repeated field.

  bool IsWholeList() const { return field != nullptr && field->is_repeated() && index < 0; }
  // Null unless the place is one message.
  Message* AsMessage() const {
    if (field == nullptr) return message;
    if (field->message_type() == nullptr || IsWholeList()) return nullptr;
    return index < 0 ? message->GetReflection()->MutableMessage(message, field)
                     : message->GetReflection()->MutableRepeatedMessage(message, field, index);
  }
};

absl::StatusOr<Place> Follow(Message* root, const OptionPath& path) {
  constexpr size_t kMaxSteps = 32;
  if (path.steps.size() > kMaxSteps) return Invalid("a path may have ", kMaxSteps, " steps");
  Place place{root};
  for (const std::string& step : path.steps) {
    if (place.IsWholeList()) {
      const int size = place.message->GetReflection()->FieldSize(*place.message, place.field);
      if (absl::SimpleAtoi(step, &place.index) && place.index >= 0 && place.index < size) continue;
      return Invalid(place.field->full_name(), " has no element ", Quoted(step));
    }
    Message* message = place.AsMessage();
    if (message == nullptr) return Invalid(place.field->full_name(), " has no fields");
    const auto* type = message->GetDescriptor();
    place = {message, type->FindFieldByName(step)};
    if (place.field != nullptr) continue;
    std::vector<std::string> names(type->field_count());
    for (int i = 0; i < type->field_count(); ++i) names[i] = type->field(i)->name();
    return Invalid(type->full_name(), " has no field ", Quoted(step), Suggestion(step, names));
  }
  return place;
}

// As text, which carries values between fields of different but compatible types.
std::vector<std::string> ValuesAt(const Place& place) {
  const auto* reflection = place.message->GetReflection();
  std::vector<std::string> values;
  const auto add = [&](int index) {
    std::string text;
    if (place.field == nullptr) {
      TextFormat::PrintToString(*place.message, &text);
    } else {
      TextFormat::PrintFieldValueToString(*place.message, place.field, index, &text);
    }
    const bool is_message = place.field == nullptr || place.field->message_type() != nullptr;
    values.push_back(is_message ? "{" + text + "}" : text);
  };
  if (place.IsWholeList()) {
    for (int i = 0; i < reflection->FieldSize(*place.message, place.field); ++i) add(i);
  } else if (place.field == nullptr || place.index >= 0 ||
             reflection->HasField(*place.message, place.field)) {
    add(place.index);
  }
  return values;
}

struct IgnoreErrors : google::protobuf::io::ErrorCollector {
  void AddError(int, int, const std::string&) override {}
};

// Messages are merged. Anything else is replaced, and cleared if the source is unset.
absl::Status Copy(const Place& from, const Place& to) {
  const std::vector<std::string> values = ValuesAt(from);
  const std::string name = to.field != nullptr ? to.field->full_name() : to.message->GetTypeName();
  IgnoreErrors errors;
  TextFormat::Parser parser;
  parser.RecordErrorsTo(&errors);
  if (values.size() > 1 && !to.IsWholeList()) return Invalid(name, " takes only one value");
  if (to.field == nullptr || to.index >= 0) {
    Message* message = to.AsMessage();
    if (message == nullptr) return Invalid("one element of ", name, " cannot be set");
    if (values.empty() ||
        (values[0].starts_with('{') &&
         parser.MergeFromString(values[0].substr(1, values[0].size() - 2), message))) {
      return absl::OkStatus();
    }
    return Invalid("the value does not fit ", name);
  }
  if (values.empty() || to.IsWholeList()) {
    to.message->GetReflection()->ClearField(to.message, to.field);
  }
  for (const std::string& value : values) {
    if (!parser.ParseFieldValueFromString(value, to.field, to.message)) {
      return Invalid("the value ", value, " does not fit ", name);
    }
  }
  return absl::OkStatus();
}

absl::Status ApplyOptionValue(const std::string& entry, const OptionList& graph_options,
                              OptionList* node_options) {
  const std::vector<std::string> sides = absl::StrSplit(entry, ':');
  if (sides.size() != 2) return Invalid("expected \"field:options/field\"");
  const OptionPath to_path(sides[0]);
  const OptionPath from_path(sides[1]);
  const Message* source = from_path.Root(graph_options);
  if (source == nullptr) return absl::OkStatus();

  if (to_path.steps.empty() && to_path.type.empty() && from_path.steps.empty()) {
    if (Message* same_type = FindByType(*node_options, *source)) {
      same_type->MergeFrom(*source);
    } else {
      node_options->push_back(Clone(*source));
    }
    return absl::OkStatus();
  }
  Message* destination = to_path.Root(*node_options);
  if (destination == nullptr) {
    return Invalid("the node needs options, even empty ones, to say which message to set");
  }
  const std::unique_ptr<Message> scratch = Clone(*source);  // Follow creates what it passes.
  MP_ASSIGN_OR_RETURN(const Place from, Follow(scratch.get(), from_path));
  MP_ASSIGN_OR_RETURN(const Place to, Follow(destination, to_path));
  return Copy(from, to);
}

}  // namespace

absl::StatusOr<OptionList> UnpackOptions(const NodeConfig& node) {
  return Unpack(node.options(), node.node_options());
}

Message* FindByType(const OptionList& options, const Message& prototype) {
  for (const auto& message : options) {
    if (message->GetDescriptor() == prototype.GetDescriptor()) return message.get();
  }
  return nullptr;
}

absl::StatusOr<OptionList> GraphOptions(const CalculatorGraphConfig& graph,
                                        const NodeConfig& caller) {
  MP_ASSIGN_OR_RETURN(OptionList options, Unpack(graph.options(), graph.graph_options()));
  MP_ASSIGN_OR_RETURN(OptionList given, UnpackOptions(caller));
  if (options.empty()) return given;
  for (const auto& message : options) {
    if (const Message* over = FindByType(given, *message)) message->MergeFrom(*over);
  }
  return options;
}

absl::Status ApplyOptionValues(const OptionList& graph_options, NodeConfig* node) {
  if (node->option_value().empty()) return absl::OkStatus();
  constexpr int kMaxEntries = 1000;
  constexpr size_t kMaxBytes = size_t{16} << 20;
  if (node->option_value_size() > kMaxEntries) {
    return Invalid("a node may have at most ", kMaxEntries, " option_value entries");
  }
  MP_ASSIGN_OR_RETURN(OptionList options, UnpackOptions(*node));
  for (const std::string& entry : node->option_value()) {
    MP_RETURN_IF_ERROR(InContext("option_value " + Quoted(entry),
                                 ApplyOptionValue(entry, graph_options, &options)));
    // Merging appends lists, so nested subgraphs could multiply them.
    for (const auto& message : options) {
      if (message->ByteSizeLong() > kMaxBytes) return Invalid("the options grow past 16 MiB");
    }
  }
  Repack(options, node);
  node->clear_option_value();
  return absl::OkStatus();
}

}  // namespace graph

bool GetNodeOptions(const CalculatorGraphConfig::Node& node, google::protobuf::Message* options) {
  const absl::StatusOr<graph::OptionList> all = graph::UnpackOptions(node);
  const google::protobuf::Message* found = all.ok() ? graph::FindByType(*all, *options) : nullptr;
  if (found != nullptr) options->CopyFrom(*found);
  return found != nullptr;
}

}  // namespace lissom

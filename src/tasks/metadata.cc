#include "tasks/metadata.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <optional>

#include "lissom/vision/face_mesh.h"
#include "tasks/metadata_generated.h"

namespace lissom {
namespace {

template <typename T>
const T* First(const flatbuffers::Vector<flatbuffers::Offset<T>>* list) {
  return list != nullptr && list->size() > 0 ? list->Get(0) : nullptr;
}

// The value that every channel has.
std::optional<float> CommonValue(const flatbuffers::Vector<float>* values) {
  if (values == nullptr || values->size() == 0) return std::nullopt;
  const float first = values->Get(0);
  const bool same =
      std::all_of(values->begin(), values->end(), [&](float v) { return v == first; });
  return same && std::isfinite(first) ? std::optional(first) : std::nullopt;
}

// One field of a protobuf message. This layer links no protobuf, and needs only five fields.
struct Field {
  uint64_t number = 0;
  uint64_t integer = 0;  // For a varint.
  Bytes bytes;           // For any other type.
};

Result<uint64_t> TakeVarint(Bytes& message) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64 && !message.empty(); shift += 7) {
    const uint64_t byte = message.front();
    message = message.subspan(1);
    value |= (byte & 0x7F) << shift;
    if (byte < 0x80) return value;
  }
  return InvalidArgument("a number is cut short");
}

Result<Field> TakeField(Bytes& message) {
  enum WireType : uint8_t { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };
  LISSOM_ASSIGN(const uint64_t key, TakeVarint(message));
  const uint64_t type = key & 7;
  Field field = {.number = key >> 3};
  if (type == kVarint) {
    LISSOM_ASSIGN(field.integer, TakeVarint(message));
    return field;
  }
  uint64_t size = type == kFixed64 ? 8 : 4;
  if (type == kDelimited) {
    LISSOM_ASSIGN(size, TakeVarint(message));
  } else {
    LISSOM_ENSURE(type == kFixed32 || type == kFixed64, "it is not a protobuf message");
  }
  LISSOM_ENSURE(size <= message.size(), "field {} is cut short", field.number);
  field.bytes = message.first(size);
  message = message.subspan(size);
  return field;
}

// Mesh3d's vertex_buffer, packed or not.
Status AppendVertices(Bytes mesh, std::vector<float>& values) {
  constexpr uint64_t kVertexBuffer = 3;
  while (!mesh.empty()) {
    LISSOM_ASSIGN(const Field field, TakeField(mesh));
    if (field.number != kVertexBuffer) continue;
    for (Bytes rest = field.bytes; rest.size() >= sizeof(float);
         rest = rest.subspan(sizeof(float))) {
      std::memcpy(&values.emplace_back(), rest.data(), sizeof(float));
      LISSOM_ENSURE(std::isfinite(values.back()), "a vertex is not finite");
    }
  }
  return OkStatus();
}

// A WeightedLandmarkRef.
Result<vision::CanonicalPoint> ReadWeightedPoint(Bytes message) {
  constexpr uint64_t kLandmarkId = 1;
  constexpr uint64_t kWeight = 2;
  vision::CanonicalPoint point;
  while (!message.empty()) {
    LISSOM_ASSIGN(const Field field, TakeField(message));
    if (field.number == kLandmarkId) {
      LISSOM_ENSURE(field.integer < vision::kFaceMeshPoints, "the mesh has no point {}",
                    field.integer);
      point.landmark = static_cast<int32_t>(field.integer);
    } else if (field.number == kWeight && field.bytes.size() == sizeof(float)) {
      std::memcpy(&point.weight, field.bytes.data(), sizeof(float));
    }
  }
  LISSOM_ENSURE(point.weight >= 0 && std::isfinite(point.weight), "point {} has the weight {}",
                point.landmark, point.weight);
  return point;
}

}  // namespace

Status ReadInputRange(const Model& model, vision::CropOptions& crop) {
  const std::optional<Bytes> found = model.FindMetadata("TFLITE_METADATA");
  if (!found || found->empty()) return OkStatus();
  const std::vector<uint8_t> aligned(found->begin(), found->end());
  flatbuffers::Verifier verifier(aligned.data(), aligned.size());
  LISSOM_ENSURE(metadata::VerifyModelBuffer(verifier), "its metadata is damaged");
  const metadata::Subgraph* subgraph = First(metadata::GetModel(aligned.data())->subgraphs());
  const metadata::Tensor* input = subgraph != nullptr ? First(subgraph->inputs()) : nullptr;
  if (input == nullptr || input->process_units() == nullptr) return OkStatus();

  for (const metadata::ProcessUnit* unit : *input->process_units()) {
    const metadata::Normalization* normalization = unit->options_as_Normalization();
    if (normalization == nullptr) continue;
    const std::optional<float> mean = CommonValue(normalization->mean());
    const std::optional<float> deviation = CommonValue(normalization->std());
    LISSOM_ENSURE(mean && deviation && *deviation > 0,
                  "its metadata must give one mean and one positive std for all channels");
    crop.range_min = (0 - *mean) / *deviation;
    crop.range_max = (255 - *mean) / *deviation;
  }
  return OkStatus();
}

Result<std::vector<vision::CanonicalPoint>> ReadCanonicalFace(Bytes message) {
  constexpr uint64_t kCanonicalMesh = 1;
  constexpr uint64_t kProcrustesBasis = 2;
  constexpr size_t kValuesPerVertex = 5;  // A position, then texture coordinates.
  constexpr size_t kMaxBytes = 1 << 20;
  LISSOM_ENSURE(message.size() <= kMaxBytes, "it has over {} bytes", kMaxBytes);
  std::vector<float> vertices;
  std::vector<vision::CanonicalPoint> points;
  while (!message.empty()) {
    LISSOM_ASSIGN(const Field field, TakeField(message));
    if (field.number == kCanonicalMesh) LISSOM_TRY(AppendVertices(field.bytes, vertices));
    if (field.number == kProcrustesBasis) {
      LISSOM_ASSIGN(const vision::CanonicalPoint point, ReadWeightedPoint(field.bytes));
      if (point.weight > 0) points.push_back(point);
    }
  }
  LISSOM_ENSURE(vertices.size() == kValuesPerVertex * vision::kFaceMeshPoints,
                "its mesh has {} vertices, not {}", vertices.size() / kValuesPerVertex,
                vision::kFaceMeshPoints);
  LISSOM_ENSURE(points.size() >= 3, "it has {} weighted points, and a pose needs 3", points.size());
  for (vision::CanonicalPoint& point : points) {
    std::copy_n(&vertices[point.landmark * kValuesPerVertex], 3, point.position.begin());
  }
  return points;
}

}  // namespace lissom

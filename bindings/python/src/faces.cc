// The native halves of lissom.FaceLandmarker and lissom.LiveFaceLandmarker.

#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include <array>
#include <bit>
#include <memory>
#include <optional>
#include <vector>

#include "arguments.h"
#include "images.h"
#include "lifetime.h"
#include "lissom/tasks/face_landmarker.h"
#include "lissom/tasks/live_face_landmarker.h"
#include "lissom/vision/face_mesh.h"
#include "module.h"

namespace lissom::python {
namespace {

using Landmarker = Guarded<FaceLandmarker>;
using LiveLandmarker = Guarded<LiveFaceLandmarker>;
using RegionFields = std::array<float, 5>;
static_assert(sizeof(vision::Landmark) == 3 * sizeof(float));

// Overwrites the settings that keyword arguments name, so that the defaults are the library's.
class OptionReader {
 public:
  explicit OptionReader(const nb::dict& options) : unread_(options.attr("copy")()) {}

  // None if the option is absent.
  nb::object Take(const char* name) { return unread_.attr("pop")(name, nb::none()); }

  template <typename T>
  void Read(const char* name, T& setting) {
    if (const nb::object value = Take(name); !value.is_none()) setting = Number<T>(name, value);
  }
  template <typename Enum>
  void Read(const char* name, Enum& setting, std::initializer_list<const char*> choices) {
    if (const nb::object value = Take(name); !value.is_none()) {
      setting = Choice<Enum>(name, value, choices);
    }
  }
  void Read(const char* name, ModelSource& source) {
    const nb::object value = Take(name);
    if (nb::isinstance<nb::bytes>(value)) {
      const Result<ModelFile> file = LoadModel(value);
      Check(file.status().WithContext("{}", name));
      source = *file;
    } else if (!value.is_none()) {
      source = PathOf(value);
    }
  }

  void Finish() const {
    for (const nb::handle name : unread_) {
      Raise(PyExc_TypeError, "unexpected keyword argument {}", nb::repr(name).c_str());
    }
  }

 private:
  nb::object unread_;
};

// Borrows a bundle's bytes from `keywords`.
FaceLandmarkerOptions ReadOptions(const nb::dict& keywords) {
  FaceLandmarkerOptions options;
  OptionReader reader(keywords);
  reader.Read("mode", options.mode, {"image", "video"});
  reader.Read("max_faces", options.max_faces);
  reader.Read("search", options.search, {"short_range", "full_range", "group"});
  reader.Read("attention", options.attention);
  reader.Read("iris_pass", options.iris_pass);
  reader.Read("smoothing", options.smoothing);
  reader.Read("smoothing_min_cutoff_hz", options.smoothing_filter.min_cutoff_hz);
  reader.Read("smoothing_beta", options.smoothing_filter.beta);
  reader.Read("smoothing_derivative_cutoff_hz", options.smoothing_filter.derivative_cutoff_hz);
  reader.Read("blendshapes", options.blendshapes);
  reader.Read("transform", options.transform);
  reader.Read("focal_length_px", options.focal_length_px);
  reader.Read("min_detection_score", options.min_detection_score);
  reader.Read("min_presence_score", options.min_presence_score);
  reader.Read("same_face_overlap", options.same_face_overlap);
  reader.Read("threads", options.threads);
  reader.Read("detector_model", options.detector_model);
  reader.Read("landmark_model", options.landmark_model);
  reader.Read("iris_model", options.iris_model);
  reader.Read("blendshape_model", options.blendshape_model);
  if (const nb::object value = reader.Take("precision"); !value.is_none()) {
    options.precision = PrecisionOf(value);
  }
  if (const nb::object value = reader.Take("backend"); !value.is_none()) {
    options.gpu.use = BackendOf(value);
  }
  if (const nb::object value = reader.Take("bundle"); nb::isinstance<nb::bytes>(value)) {
    options.bundle = BytesOf(nb::borrow<nb::bytes>(value));
  } else if (!value.is_none()) {
    options.bundle = PathOf(value);
  }
  reader.Finish();
  return options;
}

vision::Region RegionOf(nb::handle value) {
  RegionFields fields = {};
  if (!nb::try_cast(value, fields)) {
    Raise(PyExc_TypeError, "a region must be a lissom.Region, not {}", nb::repr(value).c_str());
  }
  return std::bit_cast<vision::Region>(fields);
}

// The fields of lissom.Face, for each face.
nb::list ToPython(std::span<const Face> faces) {
  nb::list results;
  for (const Face& face : faces) {
    nb::object pose = nb::none();
    if (face.pose) {
      pose =
          nb::make_tuple(CopyToArray(DataType::kFloat32, {4, 4}, face.pose->transform.data()),
                         face.pose->yaw_degrees, face.pose->pitch_degrees, face.pose->roll_degrees);
    }
    results.append(nb::make_tuple(
        face.id, face.score,
        CopyToArray(DataType::kFloat32, {std::ssize(face.landmarks), 3}, face.landmarks.data()),
        face.blendshapes.empty() ? nb::none() : CopyToArray(face.blendshapes), pose,
        face.distance_cm, std::bit_cast<RegionFields>(face.region),
        std::bit_cast<RegionFields>(face.next_region)));
  }
  return results;
}

nb::list Process(Landmarker& self, nb::handle image, nb::handle timestamp_us,
                 nb::handle search_region, nb::handle face_regions) {
  const Pixels pixels = ReadPixels(image);
  std::vector<vision::Region> regions;
  for (const nb::handle region : face_regions) regions.push_back(RegionOf(region));
  FaceFrameOptions frame = {.face_regions = regions};
  if (!timestamp_us.is_none()) frame.timestamp_us = Number<int64_t>("timestamp_us", timestamp_us);
  if (!search_region.is_none()) frame.search_region = RegionOf(search_region);
  const auto landmarker = self.Exclusive();
  return ToPython(Unwrap(WithoutGil([&] { return landmarker->Process(pixels.view, frame); })));
}

thread_local bool is_calling_back = false;

// `deliver` gets the timestamp, the faces, an error message or None, and the frames dropped.
void CreateLive(LiveLandmarker* self, const nb::dict& keywords, const nb::callable& deliver) {
  const FaceLandmarkerOptions options = ReadOptions(keywords);
  const auto callback = [function = nb::handle(deliver),
                         owner = Hold(deliver)](const LiveFaceResult& result) {
    is_calling_back = true;
    const nb::gil_scoped_acquire gil;
    try {
      function(result.timestamp_us, ToPython(result.faces),
               result.status.ok() ? nb::none() : nb::object(Text(result.status.message())),
               result.dropped_frames);
    } catch (nb::python_error& error) {
      error.discard_as_unraisable(function);
    }
  };
  auto landmarker = WithoutGil([&] { return LiveFaceLandmarker::Create(options, callback); });
  new (self) LiveLandmarker(Unwrap(std::move(landmarker)), "landmarker", /*has_threads=*/true);
}

void Submit(LiveLandmarker& self, nb::handle image, nb::handle timestamp) {
  using Owner = std::shared_ptr<const void>;
  const Pixels pixels = ReadPixels(image);
  const auto timestamp_us = Number<int64_t>("timestamp_us", timestamp);
  std::unique_ptr<Owner> owner;
  FrameLoan loan;
  if (!pixels.is_writable()) {
    owner = std::make_unique<Owner>(pixels.Lend());
    loan = {[](void* context) { delete static_cast<Owner*>(context); }, owner.get()};
  }
  ReleaseDropped();
  const auto landmarker = self.Shared();
  Check(WithoutGil([&] { return landmarker->Submit(pixels.view, timestamp_us, loan); }));
  static_cast<void>(owner.release());  // NOLINT(bugprone-unused-return-value)
}

void DrawFace(nb::handle image, nb::handle landmarks) {
  const Pixels pixels = ReadPixels(image);
  const vision::ImageView& view = pixels.view;
  const Array points = Array(landmarks).Contiguous(DataType::kFloat32);
  if (points.rank() != 2 || points.size(0) < vision::kFaceMeshPoints || points.size(1) != 3) {
    Raise(PyExc_ValueError, "landmarks have the shape (468 or 478, 3), not {}", points.shape());
  }
  if (!pixels.is_writable() || pixels.is_copy || view.mirrored ||
      view.rotation != vision::Rotation::k0 ||
      view.planes[0].pixel_stride != vision::BytesPerPixel(view.format) ||
      vision::PlaneCount(view.format) != 1) {
    Raise(PyExc_ValueError,
          "drawing needs a writable, upright RGB, BGR or grey image with no gaps between its "
          "pixels; pass a copy");
  }
  const vision::MutableImage canvas = {view.format, view.width, view.height,
                                       const_cast<uint8_t*>(view.planes[0].data),
                                       view.planes[0].row_stride};
  const std::span mesh(reinterpret_cast<const vision::Landmark*>(points.data()), points.size(0));
  WithoutGil([&] { vision::DrawFaceMesh(canvas, mesh); });
}

template <typename Row>
nb::object IndexTable(std::span<const Row> rows) {
  return CopyToArray(DataType::kUInt16, {std::ssize(rows), sizeof(Row) / sizeof(uint16_t)},
                     rows.data());
}

// What both kinds of landmarker tell.
template <typename T>
nb::class_<Guarded<T>> BindLandmarker(nb::module_& module, const char* name) {
  return nb::class_<Guarded<T>>(module, name)
      .def("close", &Guarded<T>::Close)
      .def("outputs", [](Guarded<T>& self) {
        const auto landmarker = self.Shared();
        return nb::make_tuple(landmarker->landmark_count(), landmarker->has_blendshapes(),
                              landmarker->has_transform());
      });
}

}  // namespace

void BindFaces(nb::module_& module) {
  BindLandmarker<FaceLandmarker>(module, "FaceLandmarker")
      .def("__init__",
           [](Landmarker* self, const nb::dict& keywords) {
             const FaceLandmarkerOptions options = ReadOptions(keywords);
             auto landmarker = Unwrap(WithoutGil([&] { return FaceLandmarker::Create(options); }));
             new (self) Landmarker(std::move(landmarker), "landmarker",
                                   options.threads > 1 || options.gpu.use != GpuUse::kOff);
           })
      .def("process", Process, nb::arg().none(), nb::arg().none(), nb::arg().none(), nb::arg())
      .def("reset", [](Landmarker& self) { self.Exclusive()->Reset(); });

  BindLandmarker<LiveFaceLandmarker>(module, "LiveFaceLandmarker")
      .def("__init__", CreateLive)
      .def("submit", Submit, nb::arg().none(), nb::arg().none())
      .def("flush",
           [](LiveLandmarker& self) {
             const auto landmarker = self.Shared();
             Check(WithoutGil([&] { return landmarker->Flush(); }));
             ReleaseDropped();
           })
      .def("dropped_frames", [](LiveLandmarker& self) { return self.Shared()->dropped_frames(); });

  module.def("is_calling_back", [] { return is_calling_back; });
  module.def("draw_face", DrawFace, nb::arg().none(), nb::arg().none());
  module.def("face_triangles", [] { return IndexTable(vision::FaceTriangles()); });
  module.def("face_connections", [](nb::handle part) {
    return IndexTable(vision::FaceConnections(
        Choice<vision::FacePart>("part", part,
                                 {"tessellation", "oval", "lips", "left_eye", "left_eyebrow",
                                  "left_iris", "right_eye", "right_eyebrow", "right_iris"})));
  });
  module.def("blendshape_names", [] {
    return std::vector<std::string>(BlendshapeNames().begin(), BlendshapeNames().end());
  });
}

}  // namespace lissom::python

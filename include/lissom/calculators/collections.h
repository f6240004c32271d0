// Calculators over collections, to register for your own types:
//
//   using BeginLoopWordCalculator = BeginLoopCalculator<std::vector<Word>>;
//   REGISTER_CALCULATOR(BeginLoopWordCalculator);
//
// Elements that cannot be copied are moved, which fails unless the node is their only reader.
#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <memory>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "lissom/calculators/landmark.h"
#include "lissom/graph/calculator_framework.h"

namespace lissom::calculators {
namespace internal {

// A list is a std::vector or a landmark list.
template <typename T>
std::vector<T>& ElementsOf(std::vector<T>& list) {
  return list;
}
template <typename T>
std::vector<T>& ElementsOf(LandmarkListFields<T>& list) {
  return *list.mutable_landmark();
}
template <typename List>
using ElementOf = std::remove_reference_t<decltype(ElementsOf(std::declval<List&>()))>::value_type;

// Hands out the elements of a packet's list, each once if they have to be moved.
template <typename List>
class ElementSource {
 public:
  using Element = ElementOf<List>;

  absl::Status Open(Packet& packet) {
    if constexpr (kCopies) {
      elements_ = &ElementsOf(const_cast<List&>(packet.Get<List>()));  // Only read.
    } else {
      MP_ASSIGN_OR_RETURN(owned_, packet.Consume<List>());
      elements_ = &ElementsOf(*owned_);
    }
    return absl::OkStatus();
  }

  size_t size() const { return elements_->size(); }
  Element Take(size_t index) { return *At(index); }
  void AppendTo(List& list, size_t begin, size_t end) {
    auto& elements = ElementsOf(list);
    if constexpr (kCopies) {
      elements.insert(elements.end(), At(begin), At(end));
    } else {
      std::copy(At(begin), At(end), std::back_inserter(elements));
    }
  }

 private:
  static constexpr bool kCopies = std::is_copy_constructible_v<Element>;

  auto At(size_t index) {
    if constexpr (kCopies) {
      return elements_->cbegin() + index;
    } else {
      return std::make_move_iterator(elements_->begin() + index);
    }
  }

  std::vector<Element>* elements_ = nullptr;
  std::unique_ptr<List> owned_;
};

// Appends the packet's value, moving it if nothing else can see it.
template <typename T, typename Container>
absl::Status AppendValue(Packet& packet, Container& container) {
  if constexpr (std::is_trivially_copyable_v<T>) {
    container.push_back(packet.Get<T>());
  } else if constexpr (std::is_copy_constructible_v<T>) {
    MP_ASSIGN_OR_RETURN(const std::unique_ptr<T> value, packet.ConsumeOrCopy<T>());
    container.push_back(std::move(*value));
  } else {
    MP_ASSIGN_OR_RETURN(const std::unique_ptr<T> value, packet.Consume<T>());
    container.push_back(std::move(*value));
  }
  return absl::OkStatus();
}

// The parts that do not depend on the element type.

class BeginLoopBase : public CalculatorBase {
 protected:
  static absl::Status DeclareControlPorts(CalculatorContract* cc);
  void SendItem(CalculatorContext* cc, Packet item);
  void EndBatch(CalculatorContext* cc);

 private:
  Timestamp next_{0};
  Timestamp batch_start_{0};
};

class SplitBase : public CalculatorBase {
 public:
  absl::Status Open(CalculatorContext* cc) override;

 protected:
  struct Slice {
    size_t begin;
    size_t end;
  };

  // Returns whether the outputs are single elements.
  static absl::StatusOr<bool> CheckOptions(CalculatorContract* cc, bool moves_elements);
  absl::Status CheckSize(size_t size) const;

  std::vector<Slice> slices_;
  bool element_only_ = false;
  bool combine_ = false;

 private:
  size_t needed_size_ = 0;
};

class ConcatenateBase : public CalculatorBase {
 public:
  absl::Status Open(CalculatorContext* cc) override;

 protected:
  static absl::Status CheckOptions(CalculatorContract* cc);
  // Counts the packets of an incomplete set as dropped, if such sets are not wanted.
  bool SkipsInputs(CalculatorContext* cc) const;

 private:
  bool needs_all_ = false;
};

// A size that comes from the options, or from a side packet.
absl::Status DeclareSizeLimit(CalculatorContract* cc);
absl::StatusOr<size_t> ReadMaxSize(CalculatorContext* cc);
absl::StatusOr<size_t> ReadMinSize(CalculatorContext* cc);

}  // namespace internal

// Sends each element of ITERABLE on ITEM, with the CLONE inputs beside it, at times of its own that
// count from 0. BATCH_END carries the real time, for EndLoopCalculator to restore.
template <typename Iterable>
class BeginLoopCalculator : public internal::BeginLoopBase {
  using Item = Iterable::value_type;

 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    cc->Inputs().Tag("ITERABLE").Set<Iterable>();
    cc->Outputs().Tag("ITEM").Set<Item>();
    return DeclareControlPorts(cc);
  }

  absl::Status Process(CalculatorContext* cc) override {
    const Packet& input = cc->Inputs().Tag("ITERABLE").Value();
    if (!input.IsEmpty()) {
      if constexpr (std::is_trivially_copyable_v<Item>) {
        for (const Item item : input.Get<Iterable>()) SendItem(cc, MakePacket<Item>(item));
      } else {
        const auto items = SharedPtrWithPacket<Iterable>(input);
        for (const Item& item : *items) {
          SendItem(cc, SharePacket(std::shared_ptr<const Item>(items, &item)));
        }
      }
    }
    EndBatch(cc);
    return absl::OkStatus();
  }
};

// Gathers the ITEMs of a batch. With none, ITERABLE's bound moves and nothing is sent.
template <typename Iterable>
class EndLoopCalculator : public CalculatorBase {
  using Item = Iterable::value_type;

 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    cc->Inputs().Tag("ITEM").Set<Item>();
    cc->Inputs().Tag("BATCH_END").Set<Timestamp>();
    cc->Outputs().Tag("ITERABLE").Set<Iterable>();
    return absl::OkStatus();
  }

  absl::Status Process(CalculatorContext* cc) override {
    if (Packet& item = cc->Inputs().Tag("ITEM").Value(); !item.IsEmpty()) {
      MP_RETURN_IF_ERROR(internal::AppendValue<Item>(item, items_));
    }
    if (const InputStream& end = cc->Inputs().Tag("BATCH_END"); !end.IsEmpty()) {
      Packet batch = items_.empty() ? Packet() : MakePacket<Iterable>(std::exchange(items_, {}));
      cc->Outputs().Tag("ITERABLE").AddPacket(std::move(batch).At(end.Get<Timestamp>()));
    }
    return absl::OkStatus();
  }

 private:
  Iterable items_;
};

// Sends ranges of a list, as SplitVectorCalculatorOptions says.
template <typename List>
class SplitListCalculator : public internal::SplitBase {
  using Element = internal::ElementOf<List>;

 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    MP_ASSIGN_OR_RETURN(const bool element_only,
                        CheckOptions(cc, !std::is_copy_constructible_v<Element>));
    cc->Inputs().Index(0).Set<List>();
    for (PacketType& output : cc->Outputs()) {
      element_only ? output.Set<Element>() : output.Set<List>();
    }
    return absl::OkStatus();
  }

  absl::Status Process(CalculatorContext* cc) override {
    internal::ElementSource<List> source;
    MP_RETURN_IF_ERROR(source.Open(cc->Inputs().begin()->Value()));
    MP_RETURN_IF_ERROR(CheckSize(source.size()));
    OutputStream* output = cc->Outputs().begin();
    List list;
    for (const Slice& slice : slices_) {
      if (element_only_) {
        output++->AddPacket(MakePacket<Element>(source.Take(slice.begin)).At(cc->InputTimestamp()));
        continue;
      }
      source.AppendTo(list, slice.begin, slice.end);
      if (!combine_ || &slice == &slices_.back()) {
        output++->AddPacket(MakePacket<List>(std::exchange(list, {})).At(cc->InputTimestamp()));
      }
    }
    return absl::OkStatus();
  }
};

// Whether elements are moved follows from their type; the flag is there for ported code.
template <typename T, bool kMoveElements = false>
using SplitVectorCalculator = SplitListCalculator<std::vector<T>>;

// Joins its inputs, which are lists or single elements, in order.
template <typename List>
class ConcatenateListCalculator : public internal::ConcatenateBase {
  using Element = internal::ElementOf<List>;

 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    for (PacketType& input : cc->Inputs()) input.SetOneOf<List, Element>();
    cc->Outputs().Index(0).Set<List>();
    return CheckOptions(cc);
  }

  absl::Status Process(CalculatorContext* cc) override {
    if (SkipsInputs(cc)) return absl::OkStatus();
    List list;
    for (InputStream& input : cc->Inputs()) {
      if (input.Value().Holds<Element>()) {
        MP_RETURN_IF_ERROR(
            internal::AppendValue<Element>(input.Value(), internal::ElementsOf(list)));
      } else if (!input.IsEmpty()) {
        internal::ElementSource<List> source;
        MP_RETURN_IF_ERROR(source.Open(input.Value()));
        source.AppendTo(list, 0, source.size());
      }
    }
    cc->Outputs().begin()->AddPacket(MakePacket<List>(std::move(list)).At(cc->InputTimestamp()));
    return absl::OkStatus();
  }
};

template <typename T>
using ConcatenateVectorCalculator = ConcatenateListCalculator<std::vector<T>>;

// Keeps the first `max_vec_size` elements. An int side packet overrides the option.
template <typename T>
class ClipVectorSizeCalculator : public CalculatorBase {
  using List = std::vector<T>;

 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    cc->Inputs().Index(0).Set<List>();
    cc->Outputs().Index(0).Set<List>();
    return internal::DeclareSizeLimit(cc);
  }

  absl::Status Open(CalculatorContext* cc) override {
    MP_ASSIGN_OR_RETURN(max_size_, internal::ReadMaxSize(cc));
    return absl::OkStatus();
  }

  absl::Status Process(CalculatorContext* cc) override {
    Packet packet = std::move(cc->Inputs().Index(0).Value());
    if (packet.Get<List>().size() > max_size_) {
      internal::ElementSource<List> source;
      MP_RETURN_IF_ERROR(source.Open(packet));
      List kept;
      source.AppendTo(kept, 0, max_size_);
      packet = MakePacket<List>(std::move(kept)).At(cc->InputTimestamp());
    }
    cc->Outputs().Index(0).AddPacket(std::move(packet));
    return absl::OkStatus();
  }

 private:
  size_t max_size_ = 0;
};

// Tells whether ITERABLE has at least `min_size` elements. An int side packet overrides the option.
template <typename Iterable>
class CollectionHasMinSizeCalculator : public CalculatorBase {
 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    cc->Inputs().Tag("ITERABLE").Set<Iterable>();
    cc->Outputs().Index(0).Set<bool>();
    return internal::DeclareSizeLimit(cc);
  }

  absl::Status Open(CalculatorContext* cc) override {
    MP_ASSIGN_OR_RETURN(min_size_, internal::ReadMinSize(cc));
    return absl::OkStatus();
  }

  absl::Status Process(CalculatorContext* cc) override {
    const bool enough = cc->Inputs().begin()->Get<Iterable>().size() >= min_size_;
    cc->Outputs().begin()->AddPacket(MakePacket<bool>(enough).At(cc->InputTimestamp()));
    return absl::OkStatus();
  }

 private:
  size_t min_size_ = 0;
};

}  // namespace lissom::calculators

// The register tiles of dense convolutions and matrix products.

#include <cstring>
#include <type_traits>

#if defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

#include "simd/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/kernels/panel.cc"
#include <hwy/foreach_target.h>

#include "backends/cpu/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lissom::cpu::HWY_NAMESPACE {
#if LISSOM_HAS_VECTORS
namespace {

template <Product kProduct>
constexpr bool kIsFloat = kProduct == Product::kFloat || kProduct == Product::kHalfWeights;

template <Product kProduct, class D>
HWY_INLINE hn::Vec<D> LoadWeights(D d, const std::byte* weights) {
  if constexpr (kProduct == Product::kHalfWeights) {
    const hn::Rebind<hwy::float16_t, D> half;
    return hn::PromoteTo(d, hn::LoadU(half, reinterpret_cast<const hwy::float16_t*>(weights)));
  } else {
    return hn::LoadU(d, reinterpret_cast<const hn::TFromD<D>*>(weights));
  }
}

template <Product kProduct, class V>
HWY_INLINE V Accumulate(V sum, V input, V weights) {
  if constexpr (kIsFloat<kProduct>) {
    return hn::MulAdd(input, weights, sum);
  } else if constexpr (kProduct == Product::kInt16Pairs) {
    return AddPairProducts(sum, input, weights);
  } else if constexpr (kProduct == Product::kInt16Dots) {
    return AddPairDots(sum, input, weights);
  } else if constexpr (kProduct == Product::kHalfPairs) {
    return AddHalfProducts(sum, input, weights);
  } else {
    return AddQuadProducts(sum, input, weights);
  }
}

// Adds the residual and applies the activation.
template <int kPixels, int kVectors, class D>
HWY_INLINE void Finish(D d, const PanelArgs& args, int32_t pixel,
                       hn::Vec<D> (&sums)[kPixels][kVectors]) {
  constexpr int kStep = kLanesOf<D>;
  if (args.residual != nullptr) {
    const ptrdiff_t stride = args.residual_stride;
    const float* residual = args.residual + pixel * stride;
    LISSOM_UNROLL for (int v = 0; v < kVectors; ++v) {
      const int32_t channels = args.residual_channels - v * kStep;
      if (channels <= 0) break;
      // A mask costs nothing on AVX-512, and a branch would only add code.
      if (kLanes != 16 && channels >= kStep) {
        LISSOM_UNROLL for (int p = 0; p < kPixels; ++p) {
          sums[p][v] = hn::Add(sums[p][v], hn::LoadU(d, residual + p * stride + v * kStep));
        }
      } else {
        const auto mask = hn::FirstN(d, static_cast<size_t>(std::min(channels, kStep)));
        LISSOM_UNROLL for (int p = 0; p < kPixels; ++p) {
          sums[p][v] =
              hn::Add(sums[p][v], hn::MaskedLoad(mask, d, residual + p * stride + v * kStep));
        }
      }
    }
  }
  if (args.slopes != nullptr) {
    LISSOM_UNROLL for (int v = 0; v < kVectors; ++v) {
      const auto slope = hn::LoadU(d, args.slopes + v * kStep);
      LISSOM_UNROLL for (int p = 0; p < kPixels; ++p) sums[p][v] = Prelu(d, sums[p][v], slope);
    }
  }
  if (args.clamps) {
    const auto min = hn::Set(d, args.clamp.min);
    const auto max = hn::Set(d, args.clamp.max);
    LISSOM_UNROLL for (int p = 0; p < kPixels; ++p) {
      LISSOM_UNROLL for (int v = 0; v < kVectors; ++v) sums[p][v] = Clamped(sums[p][v], min, max);
    }
  }
}

template <int kPixels, int kVectors, class D>
HWY_INLINE void Store(D d, const PanelArgs& args, ptrdiff_t pixel,
                      const hn::Vec<D> (&values)[kPixels][kVectors]) {
  const ptrdiff_t stride = args.output_stride;
  auto* output = static_cast<hn::TFromD<D>*>(args.output) + pixel * stride;
  LISSOM_UNROLL for (int p = 0; p < kPixels; ++p, output += stride) {
    LISSOM_UNROLL for (int v = 0; v < kVectors; ++v)
        hn::StoreU(values[p][v], d, output + v * kLanesOf<D>);
  }
}

// Makes floats of a narrow product's sums, finishes them and stores them.
template <Product kProduct, class D, int kPixels, int kVectors, class Sum>
HWY_INLINE void StoreRescaled(const PanelArgs& args, int32_t pixel,
                              const Sum (&sums)[kPixels][kVectors]) {
  const D d;
  const hn::RebindToSigned<D> ints;
  const Rescaling& rescaling = *args.rescaling;
  hn::Vec<D> values[kPixels][kVectors];
  const ptrdiff_t step = rescaling.pixel_scale_step;
  const PixelScale* inputs = rescaling.pixel_scales + pixel * step;
  LISSOM_UNROLL for (int p = 0; p < kPixels; ++p) {
    LISSOM_UNROLL for (int v = 0; v < kVectors; ++v) {
      Sum sum = sums[p][v];
      if constexpr (kProduct == Product::kByteQuads) {
        sum = hn::Sub(sum, hn::Mul(hn::Set(ints, inputs[p * step].zero_point),
                                   hn::LoadU(ints, rescaling.weight_sums + v * kLanesOf<D>)));
      }
      if constexpr (kProduct == Product::kHalfPairs) {
        values[p][v] = AddHalfPairs(sum);
      } else {
        values[p][v] = hn::ConvertTo(d, sum);
      }
    }
  }
  if (!rescaling.tiles_have_one_scale) {
    LISSOM_UNROLL for (int p = 0; p < kPixels; ++p) {
      LISSOM_UNROLL for (int v = 0; v < kVectors; ++v) {
        values[p][v] = hn::Mul(values[p][v], hn::Set(d, inputs[p * step].scale));
      }
    }
  }
  const auto shared = hn::Set(d, rescaling.tiles_have_one_scale ? inputs->scale : 1.0F);
  LISSOM_UNROLL for (int v = 0; v < kVectors; ++v) {
    const auto scale = hn::Mul(shared, hn::LoadU(d, rescaling.channel_scales + v * kLanesOf<D>));
    const auto bias = hn::LoadU(d, rescaling.bias + v * kLanesOf<D>);
    LISSOM_UNROLL for (int p = 0; p < kPixels; ++p) values[p][v] =
        hn::MulAdd(values[p][v], scale, bias);
  }
  Finish(d, args, pixel, values);
  Store(d, args, pixel, values);
}

template <Product kProduct, class D, int kPixels, int kVectors>
HWY_INLINE void EndTile(D d, const PanelArgs& args, int32_t pixel,
                        hn::Vec<D> (&sums)[kPixels][kVectors]) {
  if constexpr (kProduct == kFastProduct || kProduct == Product::kInt16Dots) {
    if (args.rescaling != nullptr)
      return StoreRescaled<kProduct, hn::RebindToFloat<D>>(args, pixel, sums);
  }
  if constexpr (kIsFloat<kProduct>) Finish(d, args, pixel, sums);
  Store(d, args, pixel, sums);
}

template <class D>
HWY_INLINE hn::Vec<D> RepeatWord(D d, const std::byte* input) {
  hn::TFromD<D> word;
  std::memcpy(&word, input, sizeof(word));
  return hn::Set(d, word);
}

template <Product kProduct, class D>
constexpr int kVectorBytes = kLanesOf<D> * (kProduct == Product::kHalfWeights ? 2 : 4);

// Computes tiles of kPixels pixels from `pixel` on, while they fit. Returns the next pixel.
template <Product kProduct, class D, int kVectors, int kPixels>
HWY_NOINLINE int32_t Tiles(const PanelArgs& args, int32_t pixel) {
  using T = hn::TFromD<D>;
  const D d;
  constexpr int kStep = kLanesOf<D>;
  for (; pixel + kPixels <= args.pixels; pixel += kPixels) {
    hn::Vec<D> sums[kPixels][kVectors];
    const std::byte* inputs[kPixels];
    LISSOM_UNROLL for (int p = 0; p < kPixels; ++p) {
      inputs[p] = args.input + args.pixel_offsets[pixel + p];
      LISSOM_UNROLL for (int v = 0; v < kVectors; ++v) {
        sums[p][v] = hn::LoadU(d, static_cast<const T*>(args.bias) + v * kStep);
      }
    }
    const auto* weights = static_cast<const std::byte*>(args.weights);
    for (int32_t segment = 0; segment < args.segments; ++segment) {
      ptrdiff_t at = args.segment_offsets[segment];
      const ptrdiff_t end = at + ptrdiff_t{4} * args.words;
      do {
        hn::Vec<D> row[kVectors];
        LISSOM_UNROLL for (int v = 0; v < kVectors; ++v) {
          row[v] = LoadWeights<kProduct>(d, weights + v * kVectorBytes<kProduct, D>);
        }
        weights += kVectors * kVectorBytes<kProduct, D>;
        LISSOM_UNROLL for (int p = 0; p < kPixels; ++p) {
          const auto input = RepeatWord(d, inputs[p] + at);
          LISSOM_UNROLL for (int v = 0; v < kVectors; ++v) {
            sums[p][v] = Accumulate<kProduct>(sums[p][v], input, row[v]);
          }
        }
        at += 4;
      } while (at != end);
    }
    EndTile<kProduct>(d, args, pixel, sums);
  }
  return pixel;
}

template <Product kProduct, class D, int kVectors>
void Panel(const PanelArgs& args) {
  // Beside the sums: a row of weights, an input and, for pairs, a product.
  constexpr int kSpare = kVectors + (kProduct == Product::kInt16Pairs ? 2 : 1);
  // Past 8 pixels, their addresses no longer fit in x86's general registers.
  constexpr int kMost = std::min(8, (kRegisters - kSpare) / kVectors);
  int32_t pixel = 0;
  if (args.pixels >= kMost) pixel = Tiles<kProduct, D, kVectors, kMost>(args, pixel);
  if constexpr (kMost > 4) {
    if (pixel + 4 <= args.pixels) pixel = Tiles<kProduct, D, kVectors, 4>(args, pixel);
  }
  if (pixel + 2 <= args.pixels) pixel = Tiles<kProduct, D, kVectors, 2>(args, pixel);
  if (pixel < args.pixels) Tiles<kProduct, D, kVectors, 1>(args, pixel);
}

constexpr int kLeastRowVectors = kLanes == 16 ? 4 : kMaxRowVectors;

template <Product kProduct, class D, int kRowVectors>
void RowPanel(const PanelArgs& args) {
  const D d;
  hn::Vec<D> sums[1][kRowVectors];
  LISSOM_UNROLL for (int v = 0; v < kRowVectors; ++v) {
    sums[0][v] = hn::LoadU(d, static_cast<const hn::TFromD<D>*>(args.bias) + v * kLanes);
  }
  for (const ptrdiff_t word : std::span(args.live_words, args.live_count)) {
    const auto input = RepeatWord(d, args.input + 4 * word);
    const std::byte* weights = static_cast<const std::byte*>(args.weights) +
                               word * kRowVectors * kVectorBytes<kProduct, D>;
    LISSOM_UNROLL for (int v = 0; v < kRowVectors; ++v) {
      sums[0][v] = Accumulate<kProduct>(
          sums[0][v], input, LoadWeights<kProduct>(d, weights + v * kVectorBytes<kProduct, D>));
    }
  }
  EndTile<kProduct>(d, args, 0, sums);
}

int32_t ListLiveWords(const std::byte* input, int32_t words, int32_t* indices) {
  const hn::RebindToSigned<Wide> d;
  const hn::Repartition<uint8_t, Wide> bytes;
  size_t count = 0;
  ptrdiff_t word = 0;
  for (auto lanes = hn::Iota(d, 0); word + kLanes <= words;
       word += kLanes, lanes = hn::Add(lanes, hn::Set(d, kLanes))) {
    const auto values = hn::LoadU(bytes, reinterpret_cast<const uint8_t*>(input + 4 * word));
    const auto is_live = hn::Ne(hn::BitCast(d, values), hn::Zero(d));
    hn::StoreU(hn::Compress(lanes, is_live), d, indices + count);
    count += hn::CountTrue(d, is_live);
  }
  for (; word < words; ++word) {
    indices[count] = static_cast<int32_t>(word);
    count += hn::GetLane(RepeatWord(d, input + 4 * word)) != 0 ? 1 : 0;
  }
  return static_cast<int32_t>(count);
}

template <Product kProduct, class D>
PanelKernel PanelOf(int32_t channels) {
  if (channels == kMaxRowVectors * kLanes) return RowPanel<kProduct, D, kMaxRowVectors>;
  if (channels == kLeastRowVectors * kLanes) return RowPanel<kProduct, D, kLeastRowVectors>;
  if constexpr (kGranule < kLanes && kProduct != Product::kHalfWeights &&
                kProduct != Product::kByteQuads) {
    using Half = hn::Half<D>;
    if (channels % kLanes != 0)
      return channels == kGranule ? Panel<kProduct, Half, 1> : Panel<kProduct, Half, 3>;
  }
  constexpr PanelKernel kByVectors[kMaxPanelVectors] = {
      Panel<kProduct, D, 1>, Panel<kProduct, D, 2>, Panel<kProduct, D, 3>};
  return kByVectors[channels / kLanesOf<D> - 1];
}

// kPixels pixels of the one vector of channels at which the arguments point. Inlined, the
// compiler would copy the loop around it for every combination of options.
template <Product kProduct, class D, int kPixels>
HWY_NOINLINE void FinishTile(const PanelArgs& args, const int32_t* sums, ptrdiff_t sum_stride,
                             int32_t pixel) {
  if constexpr (kProduct == Product::kFloat) {
    hn::Vec<D> values[kPixels][1];
    LISSOM_UNROLL for (ptrdiff_t p = 0; p < kPixels; ++p) {
      values[p][0] =
          hn::LoadU(D(), static_cast<float*>(args.output) + (pixel + p) * args.output_stride);
    }
    Finish(D(), args, pixel, values);
    Store(D(), args, pixel, values);
  } else {
    const hn::RebindToSigned<D> ints;
    hn::Vec<decltype(ints)> values[kPixels][1];
    LISSOM_UNROLL for (ptrdiff_t p = 0; p < kPixels; ++p) values[p][0] =
        hn::LoadU(ints, sums + (pixel + p) * sum_stride);
    StoreRescaled<kProduct, D>(args, pixel, values);
  }
}

template <Product kProduct, class D>
HWY_INLINE void FinishColumn(PanelArgs args, const int32_t* sums, int32_t sum_stride,
                             int32_t channel) {
  Rescaling rescaling = {};
  if constexpr (kProduct != Product::kFloat) {
    rescaling = *args.rescaling;
    rescaling.channel_scales += channel;
    rescaling.bias += channel;
    if (kProduct == Product::kByteQuads) rescaling.weight_sums += channel;
    args.rescaling = &rescaling;
    sums += channel;
  }
  args.output = static_cast<float*>(args.output) + channel;
  args.residual_channels -= channel;
  args.residual = args.residual_channels > 0 ? args.residual + channel : nullptr;
  if (args.slopes != nullptr) args.slopes += channel;
  constexpr int kPixels = 8;
  int32_t pixel = 0;
  for (; pixel + kPixels <= args.pixels; pixel += kPixels)
    FinishTile<kProduct, D, kPixels>(args, sums, sum_stride, pixel);
  for (; pixel < args.pixels; ++pixel) FinishTile<kProduct, D, 1>(args, sums, sum_stride, pixel);
}

template <Product kProduct>
void FinishPixels(const PanelArgs& args, const int32_t* sums, int32_t sum_stride,
                  int32_t channels) {
  int32_t channel = 0;
  for (; channel + kLanes <= channels; channel += kLanes)
    FinishColumn<kProduct, Wide>(args, sums, sum_stride, channel);
  if (kGranule < kLanes && channel < channels)
    FinishColumn<kProduct, Narrow>(args, sums, sum_stride, channel);
}

std::optional<Product> FastProduct() {
#if defined(__x86_64__) || defined(__ARM_FEATURE_FP16_VECTOR_ARITHMETIC)
  return kFastProduct;
#elif defined(__aarch64__) && defined(__linux__)
  if ((getauxval(AT_HWCAP) & HWCAP_ASIMDHP) != 0) return kFastProduct;
#endif
  return std::nullopt;
}

bool HasByteDot() {
#if defined(__x86_64__)
  return kCanByteDot && __builtin_cpu_supports("avx512vnni");
#elif defined(__aarch64__) && defined(__linux__)
  return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0;
#elif defined(__ARM_FEATURE_DOTPROD)
  return kCanByteDot;
#else
  return false;
#endif
}

}  // namespace

PanelKernel SelectPanel(Product product, int32_t channels) {
  using WideInts = hn::ScalableTag<int32_t>;
#if defined(__x86_64__) && HWY_TARGET == HWY_AVX3
  if (product == Product::kInt16Pairs && HasByteDot())
    return PanelOf<Product::kInt16Dots, WideInts>(channels);
#endif
  if (product == Product::kInt16Pairs) return PanelOf<Product::kInt16Pairs, WideInts>(channels);
  if (product == kFastProduct) return PanelOf<kFastProduct, WideInts>(channels);
  if constexpr (kCanByteDot) {
    if (product == Product::kByteQuads) return PanelOf<Product::kByteQuads, WideInts>(channels);
  }
  if constexpr (kLoadsHalf) {
    if (product == Product::kHalfWeights) return PanelOf<Product::kHalfWeights, Wide>(channels);
  }
  return PanelOf<Product::kFloat, Wide>(channels);
}

FinishKernel SelectFinish(Product product) {
  if (product == Product::kInt16Pairs) return FinishPixels<Product::kInt16Pairs>;

  if constexpr (kCanByteDot) {
    if (product == Product::kByteQuads) return FinishPixels<Product::kByteQuads>;
  }
  return FinishPixels<Product::kFloat>;
}

LiveWordKernel SelectLiveWords() { return ListLiveWords; }

VectorInfo Info() {
  return {.lanes = kLanes,
          .granule = kGranule,
          .panel_vectors = kRegisters == 32 ? 3 : 2,
          .row_vectors = kLeastRowVectors,
          .loads_half = kLoadsHalf,
          .has_byte_dot = HasByteDot(),
          .byte_dot_is_signed = HWY_ARCH_ARM != 0,
          .fast_product = FastProduct()};
}
#else
PanelKernel SelectPanel(Product, int32_t) { return nullptr; }
FinishKernel SelectFinish(Product) { return nullptr; }
LiveWordKernel SelectLiveWords() { return nullptr; }
VectorInfo Info() { return {}; }
#endif

}  // namespace lissom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lissom::cpu {

FinishKernel SelectFinishKernel(Product product) {
  return LISSOM_SIMD_SELECT(SelectFinish)(product);
}

LiveWordKernel SelectLiveWordKernel() { return LISSOM_SIMD_SELECT(SelectLiveWords)(); }

VectorInfo ActiveVectorInfo() { return LISSOM_SIMD_SELECT(Info)(); }

PanelKernel SelectPanelKernel(Product product, int32_t channels) {
  return LISSOM_SIMD_SELECT(SelectPanel)(product, channels);
}

}  // namespace lissom::cpu
#endif

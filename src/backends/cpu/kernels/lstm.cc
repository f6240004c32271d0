// The gates of an int8 LSTM cell, step for step as in ops::IntegerLstm and ops::Sigmoid16.

#include "backends/cpu/kernels/node_kernels.h"
#include "simd/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/kernels/lstm.cc"
#include <hwy/foreach_target.h>

#include "backends/cpu/kernels/integers-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lissom::cpu::HWY_NAMESPACE {
#if LISSOM_HAS_VECTORS
namespace {

template <class Floats>
class Cells {
  using D = hn::RebindToSigned<Floats>;
  using V = hn::Vec<D>;

 public:
  HWY_INLINE Cells(const IntegerCellArgs& args, ptrdiff_t first) : args_(args), first_(first) {}

  HWY_INLINE void Step() const {
    const ops::IntegerLstm& lstm = *args_.lstm;
    const hn::Rebind<int16_t, D> shorts;
    const V kept = hn::Mul(Logistic(Gate(ops::kForgetGate)),
                           hn::PromoteTo(D(), hn::LoadU(shorts, args_.state + first_)));
    const V added =
        hn::Mul(Logistic(Gate(ops::kInputGate)), Tanh(lstm.gate_curve, Gate(ops::kCellGate)));
    const V state = Within(hn::Add(Within(Times<D>(lstm.kept_to_cell, kept), kInt16),
                                   Within(Times<D>(lstm.added_to_cell, added), kInt16)),
                           lstm.cell_clip);
    hn::StoreU(hn::DemoteTo(shorts, state), shorts, args_.state + first_);
    const V shown = hn::Mul(Logistic(Gate(ops::kOutputGate)), Tanh(lstm.cell_curve, state));
    const V hidden =
        hn::Add(Within(Times<D>(lstm.to_hidden, shown), kInt16), Splat(lstm.hidden_zero_point));
    StoreBytes(Within(hidden, {INT8_MIN, INT8_MAX}), D(), args_.output + first_);
  }

 private:
  static constexpr ops::Clamp<int32_t> kInt16 = {INT16_MIN, INT16_MAX};

  static HWY_INLINE V Splat(int32_t value) { return hn::Set(D(), value); }
  static HWY_INLINE V Within(V value, ops::Clamp<int32_t> range) {
    return Clamped(value, Splat(range.min), Splat(range.max));
  }

  HWY_INLINE V Gate(int gate) const {
    const auto sum = hn::Add(hn::LoadU(Floats(), args_.fresh[gate] + first_),
                             hn::LoadU(Floats(), args_.past[gate] + first_));
    return Within(Truncated(Floats(), sum), kInt16);
  }

  // The scales that a cell may have keep the product within 32 bits.
  static HWY_INLINE V Position(const ops::Sigmoid16& curve, V stored) {
    const V product = hn::Add(hn::Mul(stored, Splat(curve.factor)), Splat((1 << curve.shift) >> 1));
    return hn::ShiftRightSame(product, curve.shift);
  }

  template <int kBits>
  HWY_INLINE V Interpolate(V position, int32_t past_the_end) const {
    const V index = hn::ShiftRight<kBits>(position);
    const V entry = hn::GatherIndex(D(), args_.sigmoid, hn::Min(index, Splat(254)));
    const V rise = hn::Mul(hn::And(position, Splat((1 << kBits) - 1)), hn::ShiftRight<16>(entry));
    return hn::IfThenElse(hn::Gt(index, Splat(254)), Splat(past_the_end),
                          hn::Add(hn::ShiftLeft<kBits>(hn::And(entry, Splat(0xFFFF))), rise));
  }

  HWY_INLINE V Logistic(V stored) const {
    const V position = Position(args_.lstm->gate_curve, stored);
    const V value = Interpolate<9>(hn::Abs(position), 0x7FFF << 10);
    return hn::ShiftRight<10>(hn::IfThenElse(hn::Lt(position, Splat(0)),
                                             hn::Sub(Splat((1 << 25) + 511), value),
                                             hn::Add(value, Splat(512))));
  }

  HWY_INLINE V Tanh(const ops::Sigmoid16& curve, V stored) const {
    const V position = Position(curve, stored);
    const V value = hn::Sub(Interpolate<8>(hn::Abs(position), 0xFFFF << 8), Splat(1 << 23));
    return hn::ShiftRight<8>(hn::IfThenElse(hn::Lt(position, Splat(0)), hn::Sub(Splat(127), value),
                                            hn::Add(value, Splat(128))));
  }

  const IntegerCellArgs& args_;
  ptrdiff_t first_;
};

void IntegerCell(const IntegerCellArgs& args) {
  for (ptrdiff_t first = 0; first < args.cells; first += kGranule)
    Cells<Narrow>(args, first).Step();
}

}  // namespace

IntegerCellKernel SelectIntegerCell() { return IntegerCell; }
#else
IntegerCellKernel SelectIntegerCell() { return nullptr; }
#endif

}  // namespace lissom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lissom::cpu {

IntegerCellKernel SelectIntegerCellKernel() { return LISSOM_SIMD_SELECT(SelectIntegerCell)(); }

}  // namespace lissom::cpu
#endif

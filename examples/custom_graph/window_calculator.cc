#include <algorithm>
#include <deque>
#include <vector>

#include "lissom/calculators/tensor.h"
#include "lissom/graph/calculator_framework.h"
#include "sensor_options.pb.h"

namespace lissom::calculators {

// For each reading, sends the ones before it as a tensor. Sends nothing until there are enough.
class WindowCalculator : public CalculatorBase {
 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    RET_CHECK_GT(cc->Options<sensor::WindowOptions>().size(), 0);
    cc->Inputs().Tag("READING").Set<float>();
    cc->Outputs().Tag("TENSORS").Set<std::vector<Tensor>>();
    cc->SetTimestampOffset(0);
    return absl::OkStatus();
  }

  absl::Status Process(CalculatorContext* cc) override {
    const int size = cc->Options<sensor::WindowOptions>().size();
    if (std::ssize(past_) == size) {
      const Tensor tensor(Tensor::ElementType::kFloat32, {1, size});
      std::ranges::copy(past_, tensor.GetCpuWriteView().buffer<float>());
      const Packet packet = MakePacket<std::vector<Tensor>>(1, tensor);
      cc->Outputs().Tag("TENSORS").AddPacket(packet.At(cc->InputTimestamp()));
      past_.pop_front();
    }
    past_.push_back(cc->Inputs().Tag("READING").Get<float>());
    return absl::OkStatus();
  }

 private:
  std::deque<float> past_;
};
REGISTER_CALCULATOR(WindowCalculator);

}  // namespace lissom::calculators

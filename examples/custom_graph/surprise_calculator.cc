#include <cmath>

#include "lissom/graph/calculator_framework.h"
#include "sensor_options.pb.h"

namespace lissom {

// Sends how far a reading is from its forecast, if that is more than the tolerance.
class SurpriseCalculator : public CalculatorBase {
 public:
  static absl::Status GetContract(CalculatorContract* cc) {
    cc->Inputs().Tag("READING").Set<float>();
    cc->Inputs().Tag("FORECAST").Set<float>();
    cc->Outputs().Tag("SURPRISE").Set<float>();
    cc->SetTimestampOffset(0);
    return absl::OkStatus();
  }

  absl::Status Process(CalculatorContext* cc) override {
    if (cc->Inputs().Tag("FORECAST").IsEmpty()) return absl::OkStatus();
    const float error =
        cc->Inputs().Tag("READING").Get<float>() - cc->Inputs().Tag("FORECAST").Get<float>();
    if (std::abs(error) > cc->Options<sensor::SurpriseOptions>().tolerance()) {
      cc->Outputs().Tag("SURPRISE").AddPacket(MakePacket<float>(error).At(cc->InputTimestamp()));
    }
    return absl::OkStatus();
  }
};
REGISTER_CALCULATOR(SurpriseCalculator);

}  // namespace lissom

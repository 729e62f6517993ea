// A layer in floating point.
#pragma once

#include <memory>
#include <vector>

#include "workloads/baseline/loops.h"
#include "workloads/baseline/team.h"

namespace fxsim {

// A batch of feature maps, channels last, and the errors at them. Below the first layer with weights those are null.
struct Maps {
  float* values = nullptr;
  float* errors = nullptr;
};

// A layer's parameters, or their velocities, with weights[output][y][x][channel].
using StageParameters = LayerParameters<float>;

struct StageSetup {
  const Layer& layer;
  Team& team;
  int64_t batch = 0;
  bool half = false;  // every tensor holds only values that are IEEE halves
  Maps input;
  Maps output;  // a ReLU's are its input's
  StageParameters& parameters;
  StageParameters& velocities;  // empty without momentum

  // Ends the making of some values.
  void store(float* values, int64_t count) const {
    if (half) loops::round_to_halves(values, count);
  }
};

class Stage {
 public:
  virtual ~Stage() = default;

  virtual void forward(int64_t samples) = 0;
  // Makes the errors at the input, if it has any, and then updates the parameters. Requires errors at the output.
  virtual void backward(int64_t samples, const loops::UpdateRule& rule) = 0;
};

// Dense and convolution layers.
std::unique_ptr<Stage> make_gemm_stage(const StageSetup& setup);
// ReLU and pooling.
std::unique_ptr<Stage> make_vector_stage(const StageSetup& setup);

}  // namespace fxsim

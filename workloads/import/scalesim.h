// SCALE-Sim's topology tables, in their convolution and GEMM forms.
#pragma once

#include <string_view>

#include "workloads/import/imported_network.h"

namespace fxsim {

// Each row becomes a convolution that stands alone. Throws InputError, naming `origin` and the line.
ImportedNetwork import_scalesim(std::string_view bytes, std::string_view origin);

}  // namespace fxsim

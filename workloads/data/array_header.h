#pragma once

#include "workloads/data/array_reader.h"

namespace fxsim {

// Each leaves the stream at the first value, and throws InputError that says what the stream holds instead.
ArrayHeader read_npy_header(ByteStream& stream);
// IDX, the format of MNIST, or .npy, whichever the content is.
ArrayHeader read_array_header(ByteStream& stream);

}  // namespace fxsim

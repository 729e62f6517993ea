#pragma once

#include "tools/cli/result_json.h"

namespace fxsim {

// Prints the result as JSON, or as `title` and tables of whichever sections it has. Warnings go to standard error.
void print_result(const Json& result, bool as_json, std::string_view title);

}  // namespace fxsim

// Each subcommand takes the words after its name and returns the exit status. It throws InputError for bad input.
#pragma once

#include <string>
#include <vector>

namespace fxsim {

using Arguments = std::vector<std::string>;

int run_train(const Arguments& arguments);
int run_estimate(const Arguments& arguments);
int run_eval(const Arguments& arguments);
int run_report(const Arguments& arguments);
int run_gemm(const Arguments& arguments);
int run_dram(const Arguments& arguments);
int run_sweep(const Arguments& arguments);
int run_data(const Arguments& arguments);

}  // namespace fxsim

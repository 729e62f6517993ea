#!/usr/bin/env bash
# Builds and runs the benchmark of docs/performance.md. --install-pytorch first fetches PyTorch from conda-forge; all
# other flags go to tools/benchmark/benchmark.py (see --help).
[[ -z ${FXSIM_DATA:-} ]] || FXSIM_DATA=$(realpath -m -- "$FXSIM_DATA")
source "$(dirname "$0")/scripts/common.sh"

install_packages build benchmark
if [[ ${1:-} == --install-pytorch ]]; then
  conda_tool pytorch-cpu >/dev/null
  shift
fi
[[ -f build/build.ninja ]] || configure build -DFXSIM_TESTS=OFF
build build fxsim kernel_benchmark
exec python3 tools/benchmark/benchmark.py "$@"

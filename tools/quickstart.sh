#!/usr/bin/env bash
# Installs what is missing, builds fxsim, trains mnist-dnn for one epoch, and writes its report.
data=${FXSIM_DATA:+$(realpath -m -- "$FXSIM_DATA")}
source "$(dirname "$0")/scripts/common.sh"

install_packages build
step "Building build/bin/fxsim"
configure build -DFXSIM_TESTS=OFF
build build fxsim

has_mnist() { build/bin/fxsim train mnist-dnn --data "$1" --steps 0 --json >/dev/null 2>build/quickstart.log; }
if [[ -n $data ]] && has_mnist "$data"; then
  step "Training on the MNIST files in $data"
  flags=(--data "$data")
else
  [[ -z $data ]] || cat build/quickstart.log >&2
  step "Training on Debian's Fashion-MNIST, since FXSIM_DATA names no MNIST ('fxsim data fetch mnist' gets it)"
  flags=(--set dataset=fashion-mnist --data /usr/share/datasets/fashion-mnist)
fi

run=$(mktemp -d build/quickstart-XXXX)
build/bin/fxsim train mnist-dnn "${flags[@]}" --epochs 1 --out "$run"
build/bin/fxsim report "$run" --out "$run/report.html" >/dev/null
printf '\nThe program is %s\nThe report is  %s\n' "$PWD/build/bin/fxsim" "$PWD/$run/report.html"

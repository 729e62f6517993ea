format_version: 1
description: The LeNet-like network of Gupta et al. 2015 on MNIST, from two kinds of initial weights
command: train
workload: mnist-cnn
points:
  - &float {label: float, rounding: float, reference: {test_error_pct: 0.77, note: Gupta et al. 2015}}
  - &fl14 {label: stochastic FL 14, fl: 14, reference: {test_error_pct: 0.83, note: Gupta et al. 2015}}
  - &fl12 {label: stochastic FL 12, fl: 12, reference: {test_error_pct: 0.90, note: Gupta et al. 2015}}
  - {label: nearest FL 14, rounding: nearest, fl: 14, reference: {note: "published: does not converge"}}
  - {label: nearest FL 12, rounding: nearest, fl: 12, reference: {note: "published: does not converge"}}
  # Rounded to nearest, a small velocity never dies out. This has none.
  - {label: "nearest FL 12, no momentum", rounding: nearest, fl: 12, momentum: 0}
  # The paper does not give this network's initial weights. These start as its fully connected one does.
  - {label: "nearest FL 14, sigma 0.01", rounding: nearest, fl: 14, init.sigma: 0.01}
  - {label: "nearest FL 12, sigma 0.01", rounding: nearest, fl: 12, init.sigma: 0.01}
  - {label: "stochastic FL 14, sigma 0.01", fl: 14, init.sigma: 0.01}
  - {label: "stochastic FL 12, sigma 0.01", fl: 12, init.sigma: 0.01}
  - {<<: *float, seed: 2}
  - {<<: *fl14, seed: 2}
  - {<<: *fl12, seed: 2}
  - {<<: *float, seed: 3}
  - {<<: *fl14, seed: 3}
  - {<<: *fl12, seed: 3}

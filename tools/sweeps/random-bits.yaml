format_version: 1
description: >
  How few random bits stochastic rounding needs: mnist-dnn with 8 fractional bits, where rounding to nearest fails.
  0 stands for as many bits as are dropped.
command: train
workload: mnist-dnn
set:
  fl: 8
  epochs: 2
  validation_samples: 10000
points:
  - {rounding: nearest}
  - {rounder.random_bits: 1}
  - {rounder.random_bits: 2}
  - {rounder.random_bits: 3}
  - {rounder.random_bits: 4}
  - {rounder.random_bits: 6}
  - {rounder.random_bits: 8}
  - {rounder.random_bits: 0}
seeds: [1, 2, 3]
objectives: [error]

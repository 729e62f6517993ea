format_version: 1
description: >
  The best shape for the array in the Kintex's 840 DSPs. A column takes a DSP for each row and one for its rounder, so
  each width has the most rows that fit.
command: estimate
grid:
  workload: [mnist-dnn, mnist-cnn, cifar10-cnn]
  array:
    - {rows: 209, cols: 4}
    - {rows: 104, cols: 8}
    - {rows: 83, cols: 10}
    - {rows: 69, cols: 12}
    - {rows: 59, cols: 14}
    - {rows: 51, cols: 16}
    - {rows: 41, cols: 20}
    - {rows: 37, cols: 22}
    - {rows: 34, cols: 24}
    - {rows: 32, cols: 25}
    - {rows: 29, cols: 28}
    - {rows: 27, cols: 30}
    - {rows: 25, cols: 32}
    - {rows: 23, cols: 35}
    - {rows: 20, cols: 40}
    - {rows: 15, cols: 50}
    - {rows: 14, cols: 56}
    - {rows: 12, cols: 64}
    - {rows: 28, cols: 28}  # the paper's
objectives: [time, joules]

format_version: 1
description: The efficiency that each of the paper's networks sustains in training, on each board
command: estimate
grid:
  workload: [mnist-dnn, mnist-cnn, cifar10-cnn]
  board: [paper, kintex-trainer, xc7vx690t, xczu9eg, xcvu9p]

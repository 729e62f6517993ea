format_version: 1
description: >
  Pooling, softmax and the weight update on the host, as in the paper, or in the chip's 28 spare DSPs. The host's and
  the PCIe link's power are left out, unless host.watts and pcie.watts are set.
command: estimate
grid:
  workload: [mnist-dnn, mnist-cnn, cifar10-cnn]
  board: [paper, kintex-trainer]
objectives: [time, joules]

# The LeNet-like network of Gupta et al. 2015. [paper] marks what they state; the rest is our choice.
format_version: 1
name: mnist-cnn
dataset: mnist

layers:                        # [paper], but for the lack of padding
  - {type: conv, channels: 8, kernel: 5}
  - relu
  - {type: max_pool, kernel: 2}
  - {type: conv, channels: 16, kernel: 5}
  - relu
  - {type: max_pool, kernel: 2}
  - {type: dense, outputs: 128}
  - relu
  - {type: dense, outputs: 10}

formats:
  weights: Q2.14
  activations: Q6.10           # [paper]
  logits: Q6.10
  errors: Q2.14
  gradients: Q8.8

batch: 100
epochs: 30
learning_rate:                 # [paper]
  initial: 0.1
  epoch_factor: 0.95
momentum: 0.9                  # [paper]
weight_decay: 0.0005           # [paper]

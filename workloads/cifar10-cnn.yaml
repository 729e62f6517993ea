# The CIFAR-10 network of Gupta et al. 2015. [paper] marks what they state; the rest is our choice.
format_version: 1
name: cifar10-cnn
dataset: cifar10

layers:                        # [paper], but for padding and ceil, which give maps of 32, 16, 8 and 4
  - {type: conv, channels: 64, kernel: 5, padding: 2}
  - relu
  - {type: max_pool, kernel: 3, stride: 2, ceil: true}
  - {type: conv, channels: 64, kernel: 5, padding: 2}
  - relu
  - {type: max_pool, kernel: 3, stride: 2, ceil: true}
  - {type: conv, channels: 64, kernel: 5, padding: 2}
  - relu
  - {type: max_pool, kernel: 3, stride: 2, ceil: true}
  - {type: dense, outputs: 10}

formats:
  weights: Q2.14
  activations: Q4.12           # [paper]
  logits: Q6.10
  errors: Q2.14
  gradients: Q8.8

batch: 100
epochs: 120
learning_rate:                 # [paper]
  initial: 0.01
  milestones: [50, 75, 100]
  milestone_factor: 0.5
momentum: 0.9
weight_decay: 0.0005

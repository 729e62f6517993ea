# The fully connected network of Gupta et al. 2015. [paper] marks what they state; the rest is our choice.
format_version: 1
name: mnist-dnn
dataset: mnist

layers:                        # [paper]
  - {type: dense, outputs: 1000}
  - relu
  - {type: dense, outputs: 1000}
  - relu
  - {type: dense, outputs: 10}

formats:
  weights: Q2.14
  activations: Q2.14
  logits: Q6.10                # in Q2.14 they saturate, and nothing is learnt
  errors: Q2.14
  gradients: Q8.8              # sums over the batch
fl_sets_activations: true

batch: 100
epochs: 30
learning_rate: 0.5
init:
  sigma: 0.01                  # [paper]

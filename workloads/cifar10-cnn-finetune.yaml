# The fine-tuning experiment of Gupta et al. 2015: train in Q4.12, then go on with four more fractional bits. The
# formats of the logits and gradients are our choice, and gain the same four bits.
format_version: 1
name: cifar10-cnn-finetune
base: cifar10-cnn

formats: {weights: Q4.12, activations: Q4.12, logits: Q6.10, errors: Q4.12, gradients: Q10.6}

format_schedule:
  - from_epoch: 101
    formats: {weights: Q4.16, activations: Q4.16, logits: Q6.14, errors: Q4.16, gradients: Q10.10}

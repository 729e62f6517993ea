# The paper's board with the vector unit on the chip, in the 28 DSPs that the array and its rounders leave over, so
# that a whole training step runs without the host. paper.yaml explains the marks.
format_version: 1
name: kintex-trainer
base: paper

vector:
  placement: chip              # [assumed]
  chunk_kib: 64                # [assumed] block RAM is scarcer than the host's memory

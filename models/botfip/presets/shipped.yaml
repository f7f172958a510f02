# A model for the package. It reads pictures of scattered rows, and is sized to train on a GPU.
data:
  pictures: rows
  trees:
    nodes: {2: 0.2, 3: 1.5, 4: 4, 5: 10, 6: 12, 7: 22, 8: 16, 9: 25, 10: 5, 11: 4}
    operators:
      {"+": 1, "-": 0.8, "*": 1.2, "/": 1, "**": 0.2,
       affine: 1.3, square: 1, sqrt: 1, exp: 1.3, log: 1, sin: 1, cos: 1, tanh: 1}
    longest_chain: 4
    banned_neighbours:
      [[exp, log], [log, exp], [square, sqrt], [sqrt, square], [log, sqrt],
       [exp, exp], [log, log], [sin, sin], [cos, cos], [tanh, tanh]]
    most_repeats: 2
    constant_limit: 3
  skeletons: 3500000
  pairs_per_skeleton: 4
  validation_skeletons: 4000
  validation_share: 0.03
  fewest_held_out_nodes: 7
model: {width: 192, image_width: 256, heads: 4, image_layers: 7, sequence_layers: 3, patch: 16}
training:
  steps: 9000
  batch: 4096
  optimiser: muon
  learning_rate: 0.003
  warm_up_steps: 200
  paired_share: 0.125
  paired_weight: 0.15
  queue: 64
  fine_tuning_steps: 500

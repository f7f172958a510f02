# The paper's settings. It gives no batch, queue, noise level or fine-tuning length: those are ours.
data:
  pictures: grids
  side: 64
  scales: [0.1, 1, 10]
  trees:
    nodes: {5: 1, 6: 1, 7: 1, 8: 1, 9: 1, 10: 1, 11: 1, 12: 1, 13: 1, 14: 1, 15: 1}
    operators:
      {"+": 1, "-": 1, "*": 1, "/": 1, square: 1, sqrt: 1, exp: 1, log: 1, sin: 1, cos: 1, tanh: 1}
    longest_chain: 3
    banned_neighbours:
      [[exp, log], [log, exp], [square, sqrt], [sqrt, square], [log, sqrt],
       [exp, exp], [log, log], [sin, sin], [cos, cos], [tanh, tanh]]
    most_repeats: 2
    constant_limit: 2
  skeletons: 11028
  pairs_per_skeleton: 50
  validation_skeletons: 2941
  validation_share: 0.2
model: {width: 768, heads: 12, image_layers: 10, sequence_layers: 10, patch: 8}
training:
  steps: 215400 # 100 epochs
  batch: 256
  optimiser: adamw
  learning_rate: 0.0001
  warm_up_steps: 2154
  decay_period: 10770 # 5 epochs
  decay_ratio: 0.9
  queue: 8192
  image_noise: 0.3
  fine_tuning_steps: 10000

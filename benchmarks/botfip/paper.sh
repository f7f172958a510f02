#!/usr/bin/env bash
# The paper's experiments at a size that one CPU core trains in minutes. It resumes if run again.
set -euo pipefail
folder=${1:?usage: paper.sh FOLDER}
[ -d "$folder/data" ] || srtui botfip generate "$folder/data" --preset paper \
    --set data.side=32 --set data.pairs_per_skeleton=16 \
    --set 'model={width: 96, heads: 4, image_layers: 3, sequence_layers: 2, patch: 8}' \
    --set 'training={steps: 1200, batch: 192, optimiser: muon, learning_rate: 0.003,
        warm_up_steps: 40, paired_share: 0.125, paired_weight: 0.5, queue: 1024,
        fine_tuning_steps: 100}'
for run in clean:0 noisy:0.6; do
    name=$folder/${run%:*} noise=training.image_noise=${run#*:}
    srtui botfip train "$folder/data" "$name" --set "$noise"
    srtui botfip train "$folder/data" "$name-5" --set "$noise" \
        --fine-tune "$name" --nodes 5
done
cd "$folder"
srtui botfip eval data clean noisy clean-5 noisy-5 --functions 40 --rivals

"""Botfip's commands at a tiny size."""

from click.testing import CliRunner

from srtui.cli import main

TINY = (
    "data.trees.nodes={5: 1, 7: 1}",
    "data.skeletons=120",
    "data.pairs_per_skeleton=2",
    "data.validation_skeletons=12",
    "data.validation_share=0.2",
    "data.fewest_held_out_nodes=2",
    "data.side=16",
    "model={width: 32, image_width: 24, heads: 2, image_layers: 1, sequence_layers: 1, patch: 16}",
    "training={steps: 60, batch: 48, optimiser: muon, learning_rate: 0.01, warm_up_steps: 3,"
    " paired_share: 0.5, queue: 8, image_noise: 0.1, fine_tuning_steps: 4}",
)


def botfip(*arguments, changes=(), fails=False):
    flags = [part for change in changes for part in ("--set", change)]
    result = CliRunner().invoke(
        main, ["botfip", *map(str, arguments), *flags], catch_exceptions=False
    )
    assert bool(result.exit_code) == fails, result.output
    return result.stderr if fails else result.stdout


def generate(folder, preset, *options, jobs=1, changes=()):
    flags = "--preset", preset, "--jobs", jobs, *options
    botfip("generate", folder, *flags, changes=(*TINY, *changes))

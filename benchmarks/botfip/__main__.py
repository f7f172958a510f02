"""python -m benchmarks.botfip hits | textbook | suite | validation"""

import argparse
import json
import statistics
import time
from collections import Counter, defaultdict
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
import torch

from benchmarks.botfip.draws import NOISE, fresh_laws, textbook_laws
from benchmarks.recovery.scoring import is_law
from srtui.engine.aim import Aim
from srtui.engine.assess import Assessor
from srtui.engine.data.table import Column, Table
from srtui.engine.fit.fitter import Fitter, Guidance
from srtui.engine.formula.symbolic import to_sympy
from srtui.engine.formula.tree import with_values
from srtui.engine.problem import pose
from srtui.engine.proposer import Briefing
from srtui.engine.search.bench import Bench
from srtui.engine.trajectory import Trajectory
from srtui.models.botfip.checkpoint import SHIPPED, load_model
from srtui.models.botfip.data.reading import DataSet
from srtui.models.botfip.decoding import confidences, likeliest_trees
from srtui.models.botfip.losses import sequence_loss
from srtui.models.botfip.network import Pictures
from srtui.models.botfip.row_pictures import row_picture
from srtui.models.botfip.sifting import Sieve
from srtui.models.botfip.source import SUGGESTIONS, BotfipSource
from srtui.models.botfip.suggesting import suggestions
from srtui.models.botfip.training import best_device
from srtui.models.botfip.trees import sequence_of


class Quiet:
    def report(self, activity):
        pass


def problem_of(law, seed):
    x, y, noise = law.training_rows(NOISE, seed)
    names = [*map(str, law.symbols), "y"]
    columns = (Column(n, n, None, "number", v) for n, v in zip(names, [*x.T, y], strict=True))
    return pose(Table("draw", tuple(columns)), Aim("y", tuple(names[:-1]), "auto")), noise


def has_hit(formulas, law, problem, noise, seed):
    """The recovery rule is slow, so it is put only to fits that a quick refit makes exact."""
    x, y = (part[:150] for part in law.clean_rows(seed))
    clean = Fitter(
        dict(zip(problem.columns, x.T, strict=True)), y, 1 / (abs(y) + np.median(abs(y)))
    )
    for skeleton, values in formulas:
        formula = with_values(skeleton, values)
        if problem.error_of(problem.predict(formula)) < 1.5 * noise:
            refit = clean.fit(skeleton, Guidance(values))
            if refit and refit.error < 1e-4 and is_law(to_sympy(formula), law, seed):
                return True
    return False


def suggested(source, problem):
    """The pane's list, and the seconds until 64 were in it or Botfip had no more."""
    began, seconds = time.perf_counter(), None
    assessor, trajectory = Assessor(problem, 0), Trajectory(problem, {})
    briefing = Briefing((), (), (), frozenset(), True, 0.0, (0,))
    for count, proposal in enumerate(
        filter(None, source.propose(problem.for_sources, briefing)), 1
    ):
        if candidate := assessor.assess(proposal):
            trajectory.add(candidate)
        if count <= SUGGESTIONS:
            seconds = time.perf_counter() - began
    return trajectory.shown(), seconds or time.perf_counter() - began


def controls(model, problem):
    """Lists of formulas that tell the model's share in a hit from that of the fitting."""
    seen = problem.for_sources
    picture = Pictures.of_one(row_picture(np.array([*seen.columns.values()]), seen.target.values))

    def formulas(steps_of):
        bench = Bench(seen, 0)
        steps = steps_of(Sieve(bench, list(seen.columns)))
        try:
            while True:
                next(steps)
        except StopIteration as end:
            proposals = (bench.proposal(trial, "botfip") for trial, _ in end.value)
            return [(proposal.skeleton, proposal.starts) for proposal in proposals]

    def as_decoded(trees):
        def steps_of(sieve):
            for tree, in_any_units in product(trees, (True, False)):
                sieve.add(tree, in_any_units)
            return sieve.finished(4 * len(trees))

        return formulas(steps_of)

    trees, blind = (
        [guess.tree for guess in likeliest_trees(model, shown, count)]
        for shown, count in ((picture, SUGGESTIONS), (picture.blank(), 5))
    )
    with torch.inference_mode():
        image = model.image_encoder(picture)
        tokens = torch.tensor(model.tokenizer.rows([sequence_of(tree) for tree in trees]))
        odds = torch.tensor(confidences(model, picture, trees)).log()
        likeness = (
            model.tree_features(tokens, tokens[:, :1] * np.nan) @ model.image_features(image)[0]
        )
        heads = {"matching": model.match(tokens, image), "contrastive": 5 * likeness}
    return {
        "blank": formulas(lambda sieve: suggestions(model, picture.blank(), sieve, SUGGESTIONS)),
        "64 likeliest": as_decoded(trees),
        "5 likeliest": as_decoded(trees[:5]),
        "5 likeliest, blank": as_decoded(blind),
        **{
            f"5 re-ranked, {name}": as_decoded([trees[k] for k in (odds + score).topk(5).indices])
            for name, score in heads.items()
        },
    }


def hits(options):
    source, model = BotfipSource(options.checkpoint, Quiet()), load_model(options.checkpoint)
    trained = None
    if options.data:
        skeletons = pl.read_csv(options.data / "skeletons.csv")
        trained = set(skeletons.filter(split="training")["sequence"])
    for nodes in options.nodes:
        counts, times = defaultdict(list), []
        for tree, law in fresh_laws(nodes, options.draws, options.seed):
            problem, noise = problem_of(law, options.seed)
            shown, seconds = suggested(source, problem)
            times.append(seconds)
            formulas = [(candidate.skeleton, candidate.values) for candidate in shown]
            lists = {"among 64": formulas[:SUGGESTIONS], "its answer": formulas[:1]}
            for name, listed in (
                lists | ({} if options.quick else controls(model, problem))
            ).items():
                counts[name].append(has_hit(listed, law, problem, noise, options.seed))
            if trained is not None:
                is_seen = " ".join(sequence_of(tree)) in trained
                counts["seen" if is_seen else "unseen"].append(counts["among 64"][-1])
        figures = (f"{name} {sum(found)}/{len(found)}" for name, found in counts.items())
        speed = f"median {statistics.median(times):.2f} s, slowest {max(times):.2f} s"
        print(f"{nodes} nodes: {'; '.join(figures)}; {speed}", flush=True)


def textbook(options):
    source, picked = BotfipSource(options.checkpoint, Quiet()), Counter()
    for name, law in textbook_laws(options.draws, options.seed):
        answer = next(iter(suggested(source, problem_of(law, options.seed)[0])[0]), None)
        is_right = bool(answer) and is_law(to_sympy(answer.formula), law, options.seed)
        picked[name] += is_right
        if not is_right:
            print(f"  {name}: {answer and answer.text}", flush=True)
    print(", ".join(f"{name} {count}" for name, count in picked.items()))
    print(f"{picked.total()} of {len(picked) * options.draws}")


def suite(options):
    """The fresh draws, for `benchmarks.recovery`."""
    laws = (law for n in options.nodes for _, law in fresh_laws(n, options.draws, options.seed))
    print(json.dumps([law.entry for law in laws], indent=1))


def validation(options):
    """Any checkpoint's loss on the held-out pairs of `--data`, for comparing models."""
    data, device = DataSet(options.data), best_device()
    model, pairs, total = load_model(options.checkpoint).to(device), data.pairs("validation"), 0.0
    with torch.inference_mode():
        for piece in np.array_split(pairs, 1 + len(pairs) // 500):
            batch = data.batch(piece, device)
            total += float(sequence_loss(model, model.image_encoder(batch.pictures), batch.tokens))
    print(f"{total / len(pairs):.2f} nats a tree, on {len(pairs)} pairs")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["hits", "textbook", "suite", "validation"])
    parser.add_argument("--draws", type=int, default=100, help="of each node count or law")
    parser.add_argument("--nodes", type=int, nargs="+", default=[5, 7, 9])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--checkpoint", type=Path, default=SHIPPED)
    parser.add_argument("--data", type=Path, help="the training set, to tell seen from unseen")
    parser.add_argument("--quick", action="store_true", help="without the controls")
    options = parser.parse_args()
    globals()[options.job](options)

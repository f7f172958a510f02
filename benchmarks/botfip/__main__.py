"""python -m benchmarks.botfip hits | textbook | suite"""

import argparse
import json
import statistics
import time
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.botfip.draws import NOISE, fresh_laws, textbook_laws
from benchmarks.recovery.scoring import is_law
from srtui.engine.aim import Aim
from srtui.engine.assess import Assessor
from srtui.engine.data.table import Column, Table
from srtui.engine.formula.symbolic import to_sympy
from srtui.engine.formula.tree import with_values
from srtui.engine.problem import pose
from srtui.engine.proposer import Briefing
from srtui.engine.search.bench import Bench
from srtui.engine.trajectory import Trajectory
from srtui.models.botfip.checkpoint import SHIPPED, load_model
from srtui.models.botfip.decoding import likeliest_trees
from srtui.models.botfip.network import Pictures
from srtui.models.botfip.row_pictures import row_picture
from srtui.models.botfip.sifting import TREES_DECODED, sifted
from srtui.models.botfip.source import SUGGESTIONS, BotfipSource
from srtui.models.botfip.trees import sequence_of

NODES = (5, 7, 9)


class Quiet:
    def report(self, activity):
        pass


def problem_of(law, seed):
    x, y, noise = law.training_rows(NOISE, seed)
    names = [*map(str, law.symbols), "y"]
    columns = (Column(n, n, None, "number", v) for n, v in zip(names, [*x.T, y], strict=True))
    return pose(Table("draw", tuple(columns)), Aim("y", tuple(names[:-1]), "auto")), noise


def first_hit(formulas, law, problem, noise, seed):
    """Its place, from 1. A fit that is clearly worse than the noise is not put to the slow test."""
    for place, formula in enumerate(formulas, 1):
        is_close = problem.error_of(problem.predict(formula)) < 1.25 * noise
        if is_close and is_law(to_sympy(formula), law, seed):
            return place
    return np.inf


def suggested(source, problem):
    """The trajectory, the first 64 suggestions as the fitter left them, and the time to those."""
    began, seconds = time.perf_counter(), None
    assessor, trajectory, first = Assessor(problem, 0), Trajectory(problem, {}), []
    briefing = Briefing((), (), (), frozenset(), True, 0.0, (0,))
    for proposal in filter(None, source.propose(problem.for_sources, briefing)):
        if candidate := assessor.assess(proposal):
            trajectory.add(candidate)
            made = proposal.suggestion
            if len(made.inputs) == len(problem.inputs) and not made.is_of_residual:
                first.append(candidate.formula)
                seconds = time.perf_counter() - began
    return trajectory, first, seconds


def likeliest_five(model, problem, is_blank):
    """By the decoder's own confidence: the fits have no say in which five."""
    seen = problem.for_sources
    picture = Pictures.of_one(row_picture(np.array([*seen.columns.values()]), seen.target.values))
    guesses = likeliest_trees(model, picture.blank() if is_blank else picture, 5)
    return fitted(seen, guesses, 5)


def fitted(problem, guesses, count):
    bench = Bench(problem, 0)
    steps = sifted(bench, guesses, list(problem.columns), (), count)
    try:
        while True:
            next(steps)
    except StopIteration as end:
        proposals = (bench.proposal(trial, "botfip") for trial, _ in end.value)
        return [with_values(proposal.skeleton, proposal.starts) for proposal in proposals]


def hits(options):
    source, model = BotfipSource(options.checkpoint, Quiet()), load_model(options.checkpoint)
    trained = None
    if options.data:
        skeletons = pl.read_csv(options.data / "skeletons.csv")
        trained = set(skeletons.filter(split="training")["sequence"])
    for nodes in NODES:
        counts, times = defaultdict(list), []
        for tree, law in fresh_laws(nodes, options.draws, options.seed):
            problem, noise = problem_of(law, options.seed)
            trajectory, first, seconds = suggested(source, problem)
            times += filter(None, [seconds])
            answer = trajectory.answer()
            lists = {"among 64": first, "its answer": [answer.formula] if answer else []}
            if not options.quick:
                lists["top five"] = likeliest_five(model, problem, is_blank=False)
                lists["top five, blank"] = likeliest_five(model, problem, is_blank=True)
                blank = Pictures.of_one(row_picture(*_rows(problem))).blank()
                guesses = likeliest_trees(model, blank, TREES_DECODED * SUGGESTIONS)
                lists["among 64, blank"] = fitted(problem.for_sources, guesses, SUGGESTIONS)
            for name, formulas in lists.items():
                counts[name].append(first_hit(formulas, law, problem, noise, options.seed) < np.inf)
            if trained is not None:
                is_seen = " ".join(sequence_of(tree)) in trained
                counts["seen" if is_seen else "unseen"].append(counts["among 64"][-1])
        figures = (f"{name} {sum(found)}/{len(found)}" for name, found in counts.items())
        speed = f"median {statistics.median(times):.2f} s, slowest {max(times):.2f} s"
        print(f"{nodes} nodes: {', '.join(figures)}; {speed}", flush=True)


def _rows(problem):
    return np.array([*problem.columns.values()]), problem.target.values


def textbook(options):
    source, picked = BotfipSource(options.checkpoint, Quiet()), Counter()
    for name, law in textbook_laws(options.draws, options.seed):
        answer = suggested(source, problem_of(law, options.seed)[0])[0].answer()
        is_right = bool(answer) and is_law(to_sympy(answer.formula), law, options.seed)
        picked[name] += is_right
        if not is_right:
            print(f"  {name}: {answer and answer.text}", flush=True)
    print(", ".join(f"{name} {count}" for name, count in picked.items()))
    print(f"{picked.total()} of {len(picked) * options.draws}")


def suite(options):
    """The fresh draws, for `benchmarks.recovery`."""
    laws = (law for n in NODES[1:] for _, law in fresh_laws(n, options.draws, options.seed))
    print(json.dumps([law.entry for law in laws], indent=1))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["hits", "textbook", "suite"])
    parser.add_argument("--draws", type=int, default=100, help="of each node count or law")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--checkpoint", type=Path, default=SHIPPED)
    parser.add_argument("--data", type=Path, help="the training set, to tell seen from unseen")
    parser.add_argument("--quick", action="store_true", help="without the blank-picture control")
    options = parser.parse_args()
    globals()[options.job](options)

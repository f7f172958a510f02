"""New valid skeletons a second: our rounds against free decoding of a prompt like the paper's.

python -m benchmarks.opro.speed SPEC... [--seconds 60] [--threads 2] [--device D]
"""

import argparse
import itertools
import time
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from srtui.engine.assess import Assessor
from srtui.engine.candidate import Proposal
from srtui.engine.data.reader import parse_table
from srtui.engine.formula.operators import FUNCTIONS
from srtui.engine.formula.parse import FormulaError
from srtui.engine.opro.optimiser import Opro
from srtui.engine.opro.prompts import line_of
from srtui.engine.opro.replies import skeleton_in
from srtui.engine.opro.transcript import Transcript
from srtui.engine.opro.tuning import PAPER
from srtui.engine.problem import pose
from srtui.engine.proposer import Briefing
from srtui.engine.wishes import Wishes, granted
from srtui.models.language.catalogue import ModelChoice
from srtui.models.language.replies import Reply

_SAMPLING = {"temperature": 1.0, "top_p": PAPER.top_p, "top_k": PAPER.top_k}
# Replies at once, and their most tokens. The first is the paper's; the others flatter it.
_FREE_WAYS = ((1, 512), (1, 128), (16, 128))


class _Host:
    report = staticmethod(lambda activity: None)
    confirm = staticmethod(lambda question: True)


def _problem():
    x = np.random.default_rng(0).uniform(0.2, 4, 20)
    rows = "".join(f"{a},{np.exp(-a) + np.sin(a * a) / (1 + a)}\n" for a in x)
    table = parse_table(f"x,y\n{rows}".encode(), "speed.csv")
    return pose(table, granted(Wishes(), table))


def _ours(sampler, problem, best):
    """Each round's lines. The time includes blending their terms, and the blends do not count."""
    opro, tried = Opro(sampler), set()
    for number in itertools.count():
        seeding, seed = number % 4 == 0, (0, 0, number)
        briefing = Briefing(best, (), (), frozenset(tried), seeding, 0.0, seed)
        [said] = [
            found for found in opro.propose(problem, briefing) if isinstance(found, Transcript)
        ]
        tried |= {answer.key for answer in said.answers}
        yield [answer.text for answer in said.answers]


def _free_prompts(problem, best):
    pairs = zip(problem.columns["x"], problem.target.values, strict=True)
    points = ", ".join(f"({x:.2f}, {y:.2f})" for x, y in pairs)
    form = (
        "Build them from x, the letter c for every coefficient, + - * / ^ and"
        f" {', '.join(FUNCTIONS)}. Start the lines with 'f1(x) = ', 'f2(x) = ' and so on."
    )
    scored = "\n".join(
        f"Function: {line_of(c, problem)}\nError: {c.rms**2:.3g}" for c in best[::-1]
    )
    seed = f"Give five varied functions that might fit these points: {points}\n{form}\nFunctions:"
    meta = (
        f"These are points of an unknown function: {points}\nEarlier guesses follow, worst first.\n"
        f"{scored}\nGive five new functions with a lower error, and nothing else. {form}"
    )
    return itertools.cycle([seed, meta, meta, meta])


def _free(generate, problem, best):
    for prompt in _free_prompts(problem, best):
        names = ["x", "c", *FUNCTIONS]
        replies = generate([{"role": "user", "content": prompt}])
        yield [line for reply in replies for line in Reply(names).add(f"{reply}\n")]


def _with_transformers(network, count, most, turns):
    tokenizer, model = network._tokenizer, network._model
    prompt = tokenizer.apply_chat_template(turns, add_generation_prompt=True, return_tensors="pt")
    how = {"do_sample": True, "num_return_sequences": count, "max_new_tokens": most}
    tokens = model.generate(**prompt.to(model.device), **how, **_SAMPLING)
    return tokenizer.batch_decode(
        tokens[:, prompt["input_ids"].shape[1] :], skip_special_tokens=True
    )


def _with_llama(model, most, turns):
    reply = model.create_chat_completion(turns, max_tokens=most, min_p=0.0, **_SAMPLING)
    return [reply["choices"][0]["message"]["content"]]


def _free_ways(spec, sampler, threads):
    if not spec.endswith(".gguf"):
        return {way: partial(_with_transformers, sampler._network, *way) for way in _FREE_WAYS}
    from llama_cpp import Llama

    cores = {"n_threads": threads, "n_threads_batch": threads}
    model = Llama(spec, n_ctx=2048, n_gpu_layers=-1, seed=0, verbose=False, **cores)
    # Its own interface decodes one reply at a time.
    return {way: partial(_with_llama, model, way[1]) for way in _FREE_WAYS if way[0] == 1}


def _rate(rounds, problem, best, seconds):
    """Valid is what the fitter can fit. That is checked off the clock, for both sides."""
    lines, began = [], time.perf_counter()
    while (spent := time.perf_counter() - began) < seconds:
        lines += next(rounds)
    proposals = {}
    for line in lines:
        with suppress(FormulaError):
            proposal = Proposal(skeleton_in(line, problem, problem.variables), "llm")
            proposals[proposal.key] = proposal
    new = (proposals[key] for key in proposals.keys() - {candidate.key for candidate in best})
    return sum(map(bool, map(Assessor(problem, 0).assess, new))) / spent


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--seconds", type=float, default=60, help="for each side")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--device")
    options = parser.parse_args()
    np.seterr(all="ignore")
    problem = _problem()
    starts = ("c*x + c", "c*x**c", "c*exp(c*x)", "c*sin(c*x)", "c/(x + c)")
    skeletons = (skeleton_in(line, problem, problem.variables) for line in starts)
    fits = (Assessor(problem, 0).assess(Proposal(skeleton, "user")) for skeleton in skeletons)
    best = tuple(sorted((replace(fit, source="llm") for fit in fits), key=lambda fit: fit.rms))
    for spec in options.models:
        sampler = ModelChoice(spec, options.threads, device=options.device).open(_Host)
        rounds = _ours(sampler, problem, best)
        next(rounds)  # this loads the kernels of the fitter and of the device
        ours = _rate(rounds, problem, best, options.seconds)
        print(f"{sampler.description}: {ours:.2f} a second", flush=True)
        for (count, most), generate in _free_ways(spec, sampler, options.threads).items():
            free = _rate(_free(generate, problem, best), problem, best, options.seconds)
            ratio = f"{ours / free:.1f}" if free else "any number of"
            print(f"  free, {count} x {most} tokens: {free:.2f}; ours is {ratio} times", flush=True)


if __name__ == "__main__":
    main()

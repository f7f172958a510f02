"""The results as Markdown. An arm counts the seeds for which it has every law."""

from collections import defaultdict
from statistics import mean, median

from benchmarks.opro.arms import ARMS


def print_tables(results, suites):
    """`results` are by arm, law and seed."""
    for suite, laws in suites.items():
        rows = []
        for name in (name for name, arm in ARMS.items() if arm.suite == suite):
            seeds = {seed for arm, _, seed in results if arm == name}
            seeds = sorted(s for s in seeds if all((name, law.name, s) in results for law in laws))
            if runs := [(law, results[name, law.name, seed]) for law in laws for seed in seeds]:
                figures = _paper_figures(runs) if suite == "icsr" else _lab_figures(runs)
                rows.append({"Arm": name, "Seeds": len(seeds), **figures})
        if rows:
            print(f"\n| {' | '.join(rows[0])} |\n|{'---|' * len(rows[0])}")
            for row in rows:
                print(f"| {' | '.join(str(row.get(column, '')) for column in rows[0])} |")


def _by_suite(runs, score):
    scores = defaultdict(list)
    for law, result in runs:
        scores[law.entry["suite"].capitalize()].append(result[score])
    return {suite: mean(values) for suite, values in scores.items()}


def _paper_figures(runs):
    figures = _by_suite(runs, "r2")
    figures["Mean"] = mean(figures.values())
    if "line_r2" not in runs[0][1]:
        return {name: f"{value:.4f}" for name, value in figures.items()}
    figures["Mean, best line"] = mean(_by_suite(runs, "line_r2").values())
    return {name: f"{value:.4f}" for name, value in figures.items()} | _counts(runs)


def _lab_figures(runs):
    return _counts(runs) | {"Median R²": f"{median(result['r2'] for _, result in runs):.4f}"}


def _counts(runs):
    def total(field):
        return sum(result[field] for _, result in runs)

    return {
        "Laws": f"{total('is_law')} of {len(runs)}",
        "Laws, best line": total("line_is_law"),
        "Lines a round": f"{total('lines') / max(1, total('rounds')):.0f}",
    }

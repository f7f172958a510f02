"""The grammar under which a model writes a skeleton, and random skeletons to show it the form."""

import json
from collections.abc import Iterable, Sequence

import numpy as np

from srtui.engine.formula.operators import FUNCTIONS

_DEPTH = 3  # of brackets
_MOST_TERMS = 4
_GREEK = ("alpha", "beta", "gamma", "lambda", "mu", "omega", "phi", "pi", "sigma", "tau")


def formula_grammar(
    symbols: Sequence[str], constant: str, functions: Sequence[str] = FUNCTIONS
) -> str:
    """One line: a sum of terms, each with a free constant in front.

    A small model seldom remembers the constants, and never ends a formula that may go on for ever.
    With its depth bounded the language is regular, so it is one token to the lexer, which then
    cannot cut `cos` into a constant and a column.
    """
    factors = max(3, min(len(symbols), 8))
    rules = [
        "start: LINE",
        f'LINE: " " TERM (SIGN TERM){{0,{_MOST_TERMS - 1}}} "\\n"?',
        f"TERM: CONSTANT (TIMES FACTOR0){{0,{factors}}}",
        'SIGN: " + " | " - "',
        'TIMES: "*" | "/"',
        "NUMBER: CONSTANT | /[1-4]/",
        f"CONSTANT: {_one_of([constant])}",
        f"VARIABLE: {_one_of(symbols)}",
        f"FUNCTION: {_one_of(functions or [''])}",  # with none, a call is a bracket
        'POWER: "**" (CONSTANT | /[2-5]/ | "0.5" | "1.5" | VARIABLE)',
        f"FACTOR{_DEPTH}: VARIABLE POWER?",
    ]
    for depth in range(_DEPTH):
        inner = f"FACTOR{depth + 1}"
        product = f'(NUMBER "*" | NUMBER "/")? {inner} (TIMES {inner}){{0,2}}'
        rules += [
            f"PART{depth}: {product} | NUMBER",
            f'CALL{depth}: FUNCTION "(" "-"? ({product} | PART{depth} MORE{depth}) ")"',
            f"MORE{depth}: (SIGN PART{depth}){{1,2}}",
            f'FACTOR{depth}: (VARIABLE | CALL{depth} | "(" PART{depth} MORE{depth} ")") POWER?',
        ]
    return "\n".join(rules)


def textbook_grammar(symbols: Sequence[str], functions: Sequence[str] = FUNCTIONS) -> str:
    """One line as a book would print it, so that a model can write a law as it learnt it.

    Constants have names such as `k`, `tau` or `V_max`, and a product needs its sign.
    """
    if "log" in functions:
        functions = [*functions, "ln"]
    rules = [
        "start: LINE",
        'LINE: " " SUM0 "\\n"?',
        'SIGN: " + " | " - " | "+" | "-"',
        'TIMES: " * " | " / " | "*" | "/"',
        f'NAME: (/[A-Za-z]/ | {_one_of(_GREEK)}) (/[0-2]/ | "max" | "_" /[a-z0-9]/{{1,3}})?',
        f"SIMPLE: {_one_of(symbols)} | NAME | /[1-4]/",
        f"FUNCTION: {_one_of(functions or [''])}",
        'RAISED: "^" | "**"',
        f"ATOM{_DEPTH}: SIMPLE",
    ]
    for depth in range(_DEPTH + 1):
        exponent = f'ATOM{depth} | /[5-9]/ | "0.5" | "1.5"'
        rules += [
            f"FACTOR{depth}: ATOM{depth} (RAISED ({exponent}))?",
            f"PRODUCT{depth}: FACTOR{depth} (TIMES FACTOR{depth}){{0,4}}",
            f'SUM{depth}: "-"? PRODUCT{depth} (SIGN PRODUCT{depth}){{0,2}}',
        ]
        if depth < _DEPTH:
            rules.append(f'ATOM{depth}: SIMPLE | FUNCTION? "(" SUM{depth + 1} ")"')
    return "\n".join(rules)


def _one_of(words: Iterable[str]) -> str:
    return " | ".join(json.dumps(word, ensure_ascii=False) for word in words)


def example_line(
    symbols: Sequence[str],
    constant: str,
    random: np.random.Generator,
    functions: Sequence[str] = FUNCTIONS,
) -> str:
    """A short random skeleton. Small models vary what they see, so each round shows others."""

    def pick(choices: Sequence[str]) -> str:
        return choices[int(random.integers(len(choices)))]

    def power() -> str:
        symbol = pick(symbols)
        others = [other for other in symbols if other != symbol] or [constant]
        return f"{symbol}**{pick([constant, constant, '2', '2', '3', '4', pick(others)])}"

    def part() -> str:
        symbol = pick(symbols)
        return pick([symbol, symbol, power(), f"{symbol}*{pick(symbols)}"])

    def factor() -> str:
        symbol = pick(symbols)
        # The table lists its everyday functions first.
        function = functions[int(len(functions) * random.random() ** 2)] if functions else ""
        return pick(
            [
                symbol,
                power(),
                power(),
                f"({part()} + {constant})",
                f"{function}({symbol})",
                f"{function}({constant}*{part()})",
                f"{function}({constant}*{part()} + {constant})",
            ]
        )

    def term() -> str:
        count = random.integers(1, min(len(symbols), 3) + 2)
        factors = dict.fromkeys(factor() for _ in range(count))  # x/x would teach nonsense
        return constant + "".join(pick("***/") + factor for factor in factors)

    terms = [term() for _ in range(random.integers(1, 3))]
    return " + ".join(terms + [constant] * int(random.integers(2)))

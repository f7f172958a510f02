"""What goes to a server as a grammar, and what comes back as text."""

import re

import llguidance
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from llguidance.gbnf_to_lark import gbnf_to_lark

from srtui.engine.opro.grammar import formula_grammar, textbook_grammar
from srtui.models.language.gbnf import to_gbnf, words_in
from srtui.models.language.replies import Reply, formula_in

SYMBOLS = ["x", "x1", "Δt", "mass"]
GRAMMAR = formula_grammar(SYMBOLS, "c")
NAMES = words_in(GRAMMAR)


GRAMMARS = {
    "formulas": GRAMMAR,
    "no functions": formula_grammar(["x"], "k", []),
    "textbook": textbook_grammar(SYMBOLS),
    "textbook with no functions": textbook_grammar(["x"], []),
}
every_grammar = pytest.mark.parametrize("lark", GRAMMARS.values(), ids=GRAMMARS)


def matcher_of(lark):
    matcher = llguidance.LLMatcher(llguidance.LLTokenizer("byte"), lark, log_level=0)
    assert not matcher.is_error(), matcher.get_error()
    return matcher


def random_lines(lark, count=60):
    """Byte by byte, with a leaning to end."""
    random, matcher = np.random.default_rng(0), matcher_of(lark)
    for _ in range(count):
        line = b""
        matcher.reset()
        while not (matcher.is_accepting() and random.random() < 0.15):
            allowed = np.flatnonzero(list(matcher.compute_logit_bias()[:256])).tolist()
            if not (allowed := [byte for byte in allowed if byte != ord("\n")]):
                break
            byte = ord(")") if ord(")") in allowed and random.random() < 0.6 else None
            line += bytes([byte or random.choice(allowed)])
            assert matcher.consume_token(line[-1])
        yield line.decode()


@pytest.mark.parametrize(
    ("line", "formula"),
    [
        ("f1(x) = c*x^2 + c", "c*x^2 + c"),
        ("3. **Power law**: `y = c*x**c`.", "c*x**c"),
        ("- **y = c*x**2** (quadratic)", "c*x**2"),
        ("**y** = c*mass + c, where c is a constant", "c*mass + c"),
        ("y = c*x + k where k = 2", "c*x + k"),
        ("y = c*x - a straight line", "c*x"),
        ("y = c/x - Hyperbolic", "c/x"),
        ("y = V_max*x - Vmax", "V_max*x - Vmax"),
        ("y = c*x (a linear model)", "c*x"),
        ("y = f(x) = c*np.exp(-x/tau)  # decay", "c*exp(-x/tau)"),
        ("error 0.3: y = c * (x + c)", "c * (x + c)"),
        ("| 1 | y = c*x | good |", "c*x"),
        ('  "y = c*x",', "c*x"),
        ("2) c*sin(x) + c", "c*sin(x) + c"),
        ("y = ax^2 + 2x + c(x + 1)(x - 1) + 1e-3", "a*x^2 + 2*x + c*(x + 1)*(x - 1) + 1e-3"),
        (r"1. \( y = c_{1} \cdot e^{-k x_1} \) decays", "c_1 * e^(-k*x1)"),
        (r"$$y = \frac{c x}{c + \sqrt{x}}$$", "((c*x)/(c + sqrt(x)))"),
        (r"\[ y = c \sin\left(\omega x\right) \]", "c*sin( omega*x)"),
        ("y = c*x²", "c*x²"),
        ("y = c*erf(x", "c*erf(x"),
        ("Here are some formulas (with c for constants):", None),
        ("where c = 2.5 and R^2 = 0.99", None),
        ("x - the input", None),
        ("```python", None),
        ("y = ...", None),
        ("y = " + "x + " * 300 + "x", None),
    ],
)
def test_the_formula_is_picked_out_of_a_line(line, formula):
    assert formula_in(line, NAMES) == formula


@every_grammar
def test_a_line_of_the_grammar_comes_through_unchanged(lark):
    lines = [line.strip() for line in random_lines(lark) if "x" in re.findall(r"\w+", line)]
    assert lines and [formula_in(f"y = {line}", words_in(lark)) for line in lines] == lines


def test_the_names_of_a_textbook_stay_whole():
    line = "kmax*x/(p_i + m_u) - Vmax"
    assert formula_in(f"y = {line}", words_in(GRAMMARS["textbook"])) == line


@given(st.lists(st.sampled_from([*"xc1 =*^-+/(){}\\.`", "sin", r"\frac", "\x1b", "Δt", "²"])))
def test_any_line_gives_printable_text_or_nothing(pieces):
    assert (formula_in("".join(pieces), NAMES) or "").isprintable()


@pytest.mark.parametrize("step", [1, 7, 10**5])
def test_thought_is_skipped_however_the_reply_is_cut(step):
    text = f"<think>y = c\n{'so ' * 900}</think>{' ' * 2500}\ny = c*x\n[THINK]\ny = x\n"
    reply, starts = Reply(NAMES), range(0, len(text), step)
    assert [found for at in starts for found in reply.add(text[at : at + step])] == ["c*x"]


def accepts(lark, lines):
    matcher = matcher_of(lark)
    tries = ((matcher.deep_copy(), list(line.encode())) for line in lines)
    return [copy.consume_tokens(tokens) and copy.is_accepting() for copy, tokens in tries]


def assert_same_verdicts(lark, lines):
    verdicts = accepts(lark, lines)
    gbnf = "root ::= start\n" + to_gbnf(lark)
    assert accepts(gbnf_to_lark(gbnf.replace("start", "first")), lines) == verdicts
    assert set(verdicts) == {True, False}


@every_grammar
def test_gbnf_takes_the_same_lines_as_lark(lark):
    lines = [*random_lines(lark), " x_abc", " x_abcd", " x_"]
    assert_same_verdicts(lark, [line[:end] for line in lines for end in (None, 9, -1)])


def test_gbnf_has_the_same_escapes_comments_and_repeats():
    lark = 'start: A_B\nA_B: /(?:a\\.|\\d){1,2}[x-z]/ // why\n  | "q:\\"" ""'
    assert_same_verdicts(lark, ["a.1x", "7z", 'q:"', "ab1x", "111x", "x"])


def test_lark_that_has_no_gbnf_is_not_passed_on():
    with pytest.raises(ValueError, match="no GBNF"):
        to_gbnf("start: /a.b/")

"""Whether two formulas are equal, by math-verify, in a process that can be ended."""

import atexit
import functools
import logging
import re
import threading
from concurrent.futures import BrokenExecutor
from typing import Any

SECONDS = 5
LONGEST = 300  # characters
_turn = threading.Lock()
# Whether they are equal, None if that cannot be told, or their values if both are real numbers.
Comparison = bool | None | tuple[float, float]

_SIGNS = str.maketrans({"π": r"\pi ", "×": r"\times ", "·": r"\cdot ", "−": "-", "∞": r"\infty "})
_TO_LATEX = [
    (r"(?<=\d)(?:,|\{,\})(?=\d{3}(?!\d))", ""),
    (r"(?:√|(?<!\\)sqrt) ?(?:\(([^()]*)\)|([\w.]+))", r"\\sqrt{\1\2}"),
    ("√", r"\\sqrt"),
    (r"\^(-\w+)", r"^{\1}"),
    # The grammar adds numbers that stand side by side, so that 2(3) would be 5.
    (r"((?<![\w^.])[\d.]+(?= ?\()|\)(?= ?[(\d]))", r"\1\\cdot "),
]
# It also drops primes, and adds numbers that only a space parts.
_MISREAD = re.compile(r"['′’]|\\prime|\d\s+\d")


def _parsed(latex: str) -> Any:
    # This is math-verify's own grammar. Its `parse` would take R for r, and 5 cm for 5 m.
    from latex2sympy2_extended import latex2sympy2 as grammar

    for written, replacement in _TO_LATEX:
        latex = re.sub(written, replacement, latex.translate(_SIGNS))
    return grammar.latex2sympy(
        latex,
        normalization_config=grammar.NormalizationConfig(
            malformed_operators=True, nits=True, units=False
        ),
        conversion_config=grammar.ConversionConfig(lowercase_symbols=False),
    )


def _compare(answer: str, truth: str) -> Comparison:
    import math_verify
    import sympy

    logging.disable(logging.WARNING)
    given, true = _parsed(answer), _parsed(truth)
    are_terms = isinstance(given, sympy.Expr), isinstance(true, sympy.Expr)
    if all(are_terms) and not given.free_symbols | true.free_symbols:
        given, true = given.doit(), true.doit()
        if given.is_real and true.is_real:
            return tuple(int(side) if side.is_Integer else float(side) for side in (given, true))  # type: ignore[return-value]
    if math_verify.verify(true, given, allow_set_relation_comp=True, timeout_seconds=None):
        return True
    # Other letters may be words, and one line has many equations.
    is_clear = given.free_symbols == true.free_symbols and (all(are_terms) or not true.free_symbols)
    return False if is_clear and all(are_terms) == are_terms[1] else None


@functools.cache
def _worker() -> Any:
    import loky

    worker = loky.ProcessPoolExecutor(1, timeout=None)
    atexit.register(worker.shutdown, kill_workers=True)
    worker.submit(_compare, "x", "x").result()  # so that its imports are not on a formula's time
    return worker


@functools.lru_cache(10_000)
def compare(answer: str, truth: str) -> Comparison:
    """Compare two formulas, in LaTeX or as people type them. Neither is run as code."""
    # The grammar takes both E and e for Euler's number.
    is_misread = _MISREAD.search(f"{answer},{truth}") or answer.count("E") != truth.count("E")
    if is_misread or max(len(answer), len(truth)) > LONGEST:
        return None
    with _turn:
        try:
            return _worker().submit(_compare, answer, truth).result(SECONDS)
        except (TimeoutError, BrokenExecutor):
            _worker().shutdown(kill_workers=True)
            _worker.cache_clear()
        except Exception:  # SymPy raises many kinds for what it cannot read or work out
            pass
    return None

"""Write a sum of terms as code or as LaTeX, in the style of SymPy's printers."""

import re
from collections.abc import Iterable


def power(exponent: int, latex: bool) -> str:
    return {0: "", 1: "x"}.get(exponent, f"x^{{{exponent}}}" if latex else f"x**{exponent}")


def written(coefficients: Iterable[float], factors: Iterable[str], latex: bool) -> str:
    """The sum of each coefficient times its factor, which is empty for a constant."""
    terms = []
    for coefficient, factor in zip(coefficients, factors, strict=True):
        if coefficient:
            number = "" if factor and abs(coefficient) == 1 else f"{abs(coefficient):.10g}"
            product = (" " if latex else "*").join(filter(None, (number, factor)))
            terms.append(("- " if coefficient < 0 else "+ ") + product)
    text = " ".join(terms).removeprefix("+ ")
    return text if latex else re.sub("^- ", "-", text)


def function_row(latex: str, code: str, domain: str | None = None) -> dict:
    return {"domain": domain, "latex": f"$$f(x) = {latex}$$", "code": f"f(x) = {code}"}

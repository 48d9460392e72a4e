"""Read "B is weaker than A" as the option "A is stronger", and "they are equal" as the tie."""

import re
from collections.abc import Callable, Mapping

from isokit.parsers.clauses import after, before, stems
from isokit.parsers.mentions import FIRM, PASSING, PLAIN, Mention
from isokit.parsers.patterns import pattern
from isokit.parsers.reading import only

COMPARED_WITH = pattern(r"\b(than|compared (to|with)|(relative|opposed|contrast) to|vs)\b[^,;]*")
# The two ends of each scale. The first measures any quantity.
_MORE = "more|most|(great|high|larg|bigg|strong|long|tall|heavi|fast)e(r|st)"
_LESS = "less|least|(small|low|weak|short|slow|few)e(r|st)"
_SCALES = [
    (_MORE, _LESS),
    ("(clos|near)e(r|st)", "f[au]rthe(r|st)"),
    ("darke(r|st)", "(light|bright)e(r|st)"),
    ("olde(r|st)", "younge(r|st)"),
    ("(warm|hott)e(r|st)", "(cool|cold)e(r|st)"),
    ("better|best", "worse|worst"),
]
_SAME = pattern(r"\b((?<![io]n the )same|equal(ly)?|identical|similar(?! to))\b|^neither\b")


def _ends(text: str) -> dict[tuple[int, int], re.Match[str]]:
    """Each comparative in a text, by its scale and its end of that scale."""
    return {
        (scale, end): found
        for scale, ends in enumerate(_SCALES)
        for end, words in enumerate(ends)
        if (found := pattern(rf"\b({words})\b").search(text))
    }


def comparison(
    texts: Mapping[str, str], asked: str
) -> Callable[[str, list[Mention]], list[Mention]]:
    """A function that gives each mention of a sentence the option that its clause comes to.

    It changes nothing unless the options, or else the question, compare things on one scale.
    """
    tie = only(option for option, text in texts.items() if _SAME.search(text))
    things = [option for option in texts if option != tie]
    # What the options share, if they differ only in a name: "The force is weaker in Pair ."
    shape = only(re.sub(r"\b[A-Z1-9]\b", "", texts[option]) for option in things) or ""
    in_options = _ends(shape or " ".join(things))
    if len(wanted := in_options or _ends(asked)) != 1 or (in_options and not shape):
        return lambda text, mentions: mentions
    [((scale, wanted_end), word)] = wanted.items()
    # A reply also finds other quantities greater or less, so a claim must name this one.
    quantity = stems(shape[: word.start()])[-1:] if in_options else stems(asked[word.end() :])[:1]

    def compared(text: str, mentions: list[Mention]) -> list[Mention]:
        def is_about_it(clause: str) -> bool:
            return bool(scale) or set(quantity) <= set(stems(clause))

        is_open = len(mentions) == 1 or re.search(r"\b(but|differ)|\([A-Z]\)", text)
        if tie and (same := _SAME.search(text)) and not is_open:
            clause = before(text, same.start()) + after(text, same.start())
            if is_about_it(clause) and (not _ends(clause) or clause.lower().startswith("neither")):
                return [Mention(tie, *same.span(), FIRM)]
        for mention in mentions:
            clause = before(text, mention.start) + after(text, mention.start)
            ends = _ends(COMPARED_WITH.sub("", clause))
            end = only(end for own_scale, end in ends if own_scale == scale)
            if mention.answer not in things or "(" in text[mention.start : mention.end]:
                continue
            if end is not None and is_about_it(text):
                mention.weight = FIRM
                if end != wanted_end:
                    mention.answer = only(thing for thing in things if thing != mention.answer)
            elif (in_options and not scale) or end not in (None, wanted_end):
                mention.answer = None
            # "A is higher up" does not say that it is closer. It may say that it is better.
            elif ends or (in_options and after(text, mention.end)):
                is_vague = word[0] in ("more", "most", "better", "best")
                mention.weight = min(mention.weight, PLAIN if is_vague else PASSING)
        return mentions

    return compared

"""Find a label or a yes or no, by a benchmark's vocabulary or by the words of the question."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from typing import Any

from isokit.parsers.clauses import NEGATION, after, before, stems, without_asides
from isokit.parsers.markup import normalise, trim
from isokit.parsers.mentions import FIRM, NAMED, PASSING, PLAIN, Finder, Mention, apart
from isokit.parsers.patterns import pattern
from isokit.parsers.reading import HEDGE
from isokit.parsers.wordings import Vocabulary, Wording

_VERB = pattern(r"\b(is|isn't|are|be|has|it's|as|an?|of|exhibits|shows|appears|looks)\b|[:是为]")
# The label opens a definition: "An even function is ...".
_GENERIC = pattern(r"(^|\b(for|in|that) )(an?|any|every) (\w+ly )?$")
# A word or two, unless they only point to the answer or remark on it.
_POINTS = r"(as|see|based|given|shown|below|above|the|it|let|yes|true|correct|clear|not?)\b"
_SHORT = pattern(
    rf"none( of (the above|these|them|the \w+|the above \w+))?|(?!{_POINTS})[\w+.-]+( [\w+.-]+)?"
)
_YES = "(?P<yes>yes|yeah|yep|true|^correct|是的?|对|正确)"
_NO = "no|nope|false|untrue|^incorrect|否|不是|不对|错误"
_MAYBE = r"(?P<hedge>^(maybe|perhaps|possibly)(?=\W*$)|^(it )?depends( on.*)?)"
_OPENS = r"(^\W?|(?<=/)|(?<=\b(so|or) )|(?<=^not )|(?<=say )|(statement|claim|result) is )"
_ENDS = r"""["')\]}]*($|[.,;:!/]| [-(]| (or|and|because|since|as|it|they|the|there)\b)"""
_YES_OR_NO = pattern(f"{_OPENS}({_YES}|{_MAYBE}|{_NO})(?={_ENDS})")
# "Prime: no" names the property only to deny it.
_FILLED_IN = pattern(r"[:=?→-] ?((?P<no>no|false)|yes|true)[.!]?$")
_PROVES = "guarantee|prove|imply|mean|conclude|confirm|show|say"
_OPEN_QUESTION = pattern(
    rf"\b((or|may) not|necessarily|sufficient|enough|information)\b|n[o']t \w* ?({_PROVES})"
)
_SMALL_WORDS = pattern(r"\b(not|\w+n't|yes|they|indeed|based|appears?|seems?|can|any)\b")
_NEGATIVE_PREFIX = pattern(r"\b(un|in|non-?|dis)(?=\w{5})")


def short_answer(text: str, known: Sequence[str]) -> str | None:
    """Offered text that is a word or two, and so an answer that is none of the `known` ones."""
    text = trim(without_asides(text))
    # A misspelling or a paraphrase may mean one of them.
    is_near = get_close_matches(text.lower(), [option.lower() for option in known], cutoff=0.75)
    shares_a_word = {*stems(text)} & {*stems(" ".join(known))}
    return text if _SHORT.fullmatch(text) and not (is_near or shares_a_word) else None


def _mentions(text: str, words: Vocabulary, labels: Mapping[Any, str]) -> list[Mention]:
    """The claims and names of a vocabulary. Of two that overlap, the earlier or longer counts."""
    found = []
    for phrases in words.claims, words.names:
        for answer, phrase in phrases.items():
            for match in pattern(rf"(?<![a-z0-9])({phrase})(?![a-z0-9])").finditer(text):
                lead, weight = before(text, match.start()), FIRM
                if phrases is words.names and (
                    words.claims or _GENERIC.search(lead) or not _VERB.search(text, 0, match.end())
                ):
                    weight = NAMED
                elif pattern(words.elsewhere).search(lead + match[0] + after(text, match.end())):
                    # A search that ends on a missing link ends on its verdict.
                    weight = PASSING if answer is True else NAMED
                    weight = PLAIN if NEGATION.search(lead) else weight
                opposite = not answer if isinstance(answer, bool) else None
                found.append(Mention(labels.get(answer, answer), *match.span(), weight, opposite))
    return apart(found)


def label_finder(options: Sequence[str], wordings: Sequence[Wording]) -> Finder | None:
    """None if these labels have no vocabulary."""
    given = {normalise(option): option for option in options}
    fitting = (w for w in wordings if isinstance(w, Vocabulary) and w.labels <= given.keys())
    if not (words := next(fitting, None)):
        return None
    words = replace(words, names={**{label: re.escape(label) for label in given}, **words.names})
    mentions = partial(_mentions, words=words, labels=given)

    def outside(text: str) -> str | None:
        is_open = pattern(words.undecided).search(text) or mentions(text)
        return None if is_open else short_answer(text, options)

    def exact(text: str) -> str | None:
        return given.get(normalise(text).replace(" ", ""))

    return Finder(mentions, exact, outside, " function| symmetry| (with|by) .*", words.about)


def _restated(text: str, asked: str) -> bool:
    """Whether a clause has the words of a question in the same order, or only its last one."""
    wanted, said = (stems(_SMALL_WORDS.sub("", clause)) for clause in (asked, text))
    rest = iter(said)
    return bool(wanted) and (all(stem in rest for stem in wanted) or said == wanted[-1:])


def boolean_finder(asked: str, wordings: Sequence[Wording] = (), reply: str = "") -> Finder:
    """Its vocabulary is the first that the question, or else the reply, is about."""
    fitting = (w for w in wordings if isinstance(w, Vocabulary) and True in w.labels)
    subject = asked if "?" in asked else reply
    words = next((w for w in fitting if re.search(w.about, subject.lower())), None)
    is_closed = pattern(r"(^|, )(is|are|do|does|was|were|can|has|have|will)\b.*\?").search(asked)
    is_negative = NEGATION.search(asked) or pattern(r"\b(dis|un|non)\S{6,}\?").search(asked)

    def statements(text: str) -> list[Mention]:
        if is_negative or _OPEN_QUESTION.search(text):
            return []
        if words:
            return _mentions(text, words, {})
        for answer, clause in (True, text), (False, _NEGATIVE_PREFIX.sub("", text)):
            if is_closed and _restated(clause, asked):
                # Its last word stands for it, so that any negation comes before.
                last = [*pattern(rf"\w*{stems(asked)[-1]}\w*").finditer(text)][-1:]
                return [Mention(answer, *word.span(), FIRM, not answer) for word in last]
        return []

    def mentions(text: str) -> list[Mention]:
        found = statements(text)
        if found and (filled := _FILLED_IN.search(text)):
            is_plain = found[0].answer and not NEGATION.search(text, 0, filled.start())
            return [Mention(not filled["no"] if is_plain else None, 0, len(text), FIRM)]
        for word in _YES_OR_NO.finditer(text):
            answer = HEDGE if word["hedge"] else bool(word["yes"])
            # One that opens a sentence may answer only a question of the working.
            weight = FIRM if word.start() > 1 else PASSING
            found.append(Mention(answer, *word.span(), weight, not answer))
        return apart(found)

    return Finder(
        mentions,
        tail=r" (it|they|the|there)\b.*",
        topic=f"{words.about}|yes|true|false" if words else "",
    )

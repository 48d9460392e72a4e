"""Tell what a sentence asserts from what it only supposes, asks, denies or gives as a reason."""

import re

from isokit.parsers.patterns import pattern

# A condition with no "if": "Had White played Rd1, ...", "Were it odd, ...".
INVERTED_CONDITION = r"(^|[(:;,] ?|\bbut )(had|were|should(?! be)) \w"
_SUPPOSES = "(?<!even )(?<!as )if|whether|unless|suppos(e|ing)|assume|might|(could|may) (also )?be"
_PLANS = "(need|want|asked|have|try|trying) to (check|determine|find|test|see|show|verify)"
_OTHERS_SAY = r"at first|initially|possible that|(many|some|one|you) (\w+ )?(say|think)"
_OPENS_A_STEP = r"let('s| us| me)|(step \d+: )?(check|test|determine)(ing)?|recall|we are given"
_OPENS_A_CASE = r"to (?!sum|conclude|answer your|m[ey] )\w+|otherwise|when(?! compar)"
_DEFINES = r"^(an?|two) \w+( \S+)? (is|are)\b.*\bwhen|for ([^\s,]+ ){1,4}to be"
_UNASSERTED = pattern(
    rf"""\b({_SUPPOSES}|{_PLANS}|{_OTHERS_SAY}|{_DEFINES}|^({_OPENS_A_STEP}|{_OPENS_A_CASE}))\b
      | ^\(.*\s.*\)\.?$ | \?\W*$ | 如果|是否|假设|若"""
)
_COUNTERFACTUAL = pattern(rf"{INVERTED_CONDITION}.*\b[wc]ould\b")
# Brackets that stand apart (like these). Not f(x), "is (1, 2)" or the letter of an option.
_BRACKETS = r" \((?<!\b(is|be|at) \()(?<!= \()(?!(option )?[a-z]\))([^()]|\([^()]*+\))*+\)(?!\w)"
_BETWEEN_COMMAS = r", (which|located|with|however|in contrast|on the)\b[^,]*,(?= (?!this)\w+s\b)"
_ASIDE = pattern(rf"{_BRACKETS}|{_BETWEEN_COMMAS}|, (whether|regardless of)\b.*")
# In "it is therefore even" the word sits inside the claim, so nothing is split there.
INFERENCE = pattern(
    r"""\b(?<!\bis )(?<!\b(are|has) )
        (so(?! far| that)|therefore|thus|hence|consequently|which means|meaning|conclude that
          |(indicat|suggest)\w+ that)\b | [⇒∴] | 因此 | 所以"""
)
_SUBJECT = re.compile(r"[^,]{1,40}?(?= (?:is|has|[a-z]+s) )")
_BECAUSE = r"because|since|given that|due to|(?<=, )as(?! (a|well)\b)|as(?= (it|they|there)\b)"
_ALTHOUGH = r"(al|even )?though|whereas|while|unlike|despite|even if|assuming|provided(?= th)"
_CLAUSE_ENDS = r",(?!(?<=\d,) ?-?\d)|;|(?<=[\d)])(?= the \w+ (is|are|has)\b)|$"
_REASON = pattern(rf"(\b({_BECAUSE}|{_ALTHOUGH}|which would)\b|因为|由于).*?({_CLAUSE_ENDS})")
NEGATION = pattern(
    r"""\b(not(?! only)|no(?! doubt)|never|neither|nor|cannot|none|rather than|instead of|fails? to
          |lacks?|without|impossible|unlikely|prevents?|false that|rules? out|eliminate)\b
      | n't\b | \bnon[- ]?$ | [不非没未无]"""
)
_AND = r"and(?= (is|are|it|they|the|there|has|thus|\w+ \w is)\b)"
_NEW_CLAUSE = pattern(rf"[,;:](?!\d)| - |\b(but|yet|so|because|since|{_AND})\b")
_ENDING = re.compile(r"(?<=...)(?:ing|e?[ds]|e)$")
_COMMON = pattern(
    """the|what|which|when|where|who|how|many|much|does|did|are|was|were|has|have|this|that|these
      |those|there|and|for|with|from|find|image|picture|figure|shown|given|number|following"""
)


def without_asides(text: str) -> str:
    return _ASIDE.sub("", text)


def assertions(text: str) -> list[str]:
    """What a sentence asserts: its inference, and then any premises.

    Conditions, questions, reasons and asides are left out.
    """
    text = without_asides(text)
    if _UNASSERTED.search(text) or ("ould" in text and _COUNTERFACTUAL.search(text)):
        return []
    *premises, inference = (_REASON.sub(",", part).strip(" ,") for part in INFERENCE.split(text))
    # In "B is in front, so it is closer", "it" is the subject of the premise.
    if premises and inference.startswith("it ") and (subject := _SUBJECT.match(premises[-1])):
        inference = subject[0] + inference[2:]
    return [inference, *reversed(premises)]


def before(text: str, position: int) -> str:
    """The words of a clause that stand before a position."""
    return _NEW_CLAUSE.split(text[max(0, position - 150) : position])[-1].lstrip()


def after(text: str, position: int) -> str:
    """The words of a clause that stand after a position."""
    return _NEW_CLAUSE.split(text[position : position + 150])[0].rstrip(". ")


def stems(text: str) -> list[str]:
    """The beginnings of the words that say what a text is about, in order."""
    words = map(str.lower, re.findall(r"[A-Za-z][a-z]{2,}", text))
    return [_ENDING.sub("", word)[:4] for word in words if not _COMMON.fullmatch(word)]


def restates(asked: str, text: str) -> bool:
    """Whether a sentence has most of the words of a question, as its answer does."""
    words = set(stems(asked))
    return bool(words) and len(words.intersection(stems(text))) > 0.65 * len(words)

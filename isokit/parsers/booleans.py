"""Read yes or no, said outright or as a statement such as "the nodes are not connected"."""

import re
from typing import Any

from isokit.parsers import cues
from isokit.parsers.reading import HEDGE, Reader, only
from isokit.parsers.sentences import assertions, negations

_FLAGS = re.VERBOSE | re.IGNORECASE

_WORD = re.compile(
    r"""["'(\[{]*(?:(?P<yes>yes|yeah|yep|true|correct|是的?|对|正确)
                  |no|nope|false|not\ true|untrue|incorrect|否|不是|不对|错误)
        ["')\]}]*(?:$|[.,;:!]|\ -\ |\ \(|\ (?=(?:because|since|as|it|they|the|there)\b))""",
    _FLAGS,
)
_EITHER = re.compile(
    r"""(?:either\ )?(?:yes|no|true|false)(?:\ ?/\ ?|,?\ or\ |\ and\ )(?:yes|no|true|false)\b
      | (?:maybe|perhaps|possibly)\W*$ | (?:it\ )?depends\b""",
    _FLAGS,
)
_SAID = re.compile(
    r"""\b(?:statement|claim|assertion|result|output)\ is
        \ ["']?(?:(true)|false|not\ true)["']?[.!]?$""",
    _FLAGS,
)
_FILLED_IN = re.compile(r" ?[:=?→-] ?(yes|no|true|false)[.!]?$", re.IGNORECASE)
_OPEN_QUESTION = re.compile(
    r"""\bor\ not\b | \bmay\ not\b | \b(?:necessarily|sufficient|enough)\b
      | (?:not|n't|cannot)\ (?:\w+\ )?(?:guarantee|prove|imply|mean|conclude|confirm|show|say)""",
    _FLAGS,
)

# Each pair: what says yes unless it is negated, and what says no unless it is negated.
_ISOMORPHIC = (
    r"""(?<!-)\bisomorphic\b(?!\ (?:graphs\ (?:must|have|share)|components?))
      | \bstructurally\ (?:identical|equivalent|the\ same) | \bbe\ relabell?ed\b
      | \bidentical\ (?:in\ )?structure | \bthe\ same\ underlying\ structure
      | \bisomorphism(?=\ (?:\w+\ ){0,6}(?:exists|is\ possible))
      | \b(?:is|exists|be)\ (?:an|no)\ (?P<noun>isomorphism) | 同构(?!的?(?:图|映射))""",
    r"\bnon[- ]?isomorphi(?:c|sm)\b | \bstructurally\ (?:different|distinct)",
)
_CONNECTED = (
    r"""(?<!directly\ )\bconnected\b
        (?!\ (?:components?|directly(?!\ or)|graph|subgraph|to\ any|only
               |by\ an?\ (?:direct\ )?edge))
      | \breachable\b(?!\ (?:nodes|set)) | \bpossible\ to\ (?:reach|get\ from)\b(?!.*\bdirectly)
      | (?<!direct\ )\b(?:path|route)(?=\ (?:\w+\ ){0,8}exists?\b)
      | (?:(?:\bis|'s|\bexists?|\bfound|\bfind)\ (?:indeed\ )?(?:an?|no|any)|^no)
        \ (?P<noun>path|route|connection)\b
      | \b(?:in|to)\ the\ same\ (?:connected\ )?component | 连通(?!分量|分支) | 相连""",
    r"""\b(?:disconnected|unconnected|unreachable)\b(?!\ (?:components?|graph))
      | \b(?:(?:impossible|no\ way)\ to\ (?:reach|get\ from)|can(?:not|'t)\ be\ reached)\b
        (?!.*\bdirectly)
      | \b(?:in|to)\ (?:two\ )?(?:different|separate|distinct)\ (?:connected\ )?components""",
)
# A step of a search, not its verdict.
_A_STEP = re.compile(
    r"""^(?:node\ |vertex\ )?\w+\ is\ (?:\w+\ )?connected\ (?:to|with)\b
      | \b(?:nodes|vertices)\ reachable | \bto\ (?:any|all|no)\ other""",
    _FLAGS,
)
_ASKS_FOR_A_PROPERTY = re.compile(
    r"(?:^|[.?:]\s)(?:is|are)\b[^.?]{1,200}?\b(?P<property>[a-z]{3,30})\?", re.IGNORECASE
)
_NEGATIVE = re.compile(r"\b(?:not|non-?\w+|disconnected|unreachable|different)\b", re.IGNORECASE)


def yes_or_no(text: str) -> Any:
    """The yes or no that `text` opens with. "No path exists" does not open with one."""
    if _EITHER.match(text):
        return HEDGE
    return bool(word["yes"]) if (word := _WORD.match(text)) else None


def _statements(reply: str, question: str) -> tuple[str, ...]:
    """The statements that answer the question, judged from the reply when there is none."""
    asked = _ASKS_FOR_A_PROPERTY.search(question)
    if asked and _NEGATIVE.search(asked[0]):
        return ()
    for text in question, reply:
        if re.search("isomorph|structurally|同构", text, re.IGNORECASE):
            return _ISOMORPHIC
        if re.search("connect|reach|path|component|连通", text, re.IGNORECASE):
            return _CONNECTED
        if asked:
            word = rf"{asked['property']}(?=\W*$|[,;])"
            return rf"(?<!-)\b{word}", rf"\b(?:un|in|non-?){word}"
    return ()


def boolean_reader(reply: str, question: str) -> Reader:
    statements = _statements(reply, question)

    def verdicts(clause: str) -> list[bool]:
        found = []
        for says_yes, pattern in zip((True, False), statements, strict=False):
            for match in re.finditer(pattern, clause, _FLAGS):
                start = match.start("noun") if match.groupdict().get("noun") else match.start()
                # Two negations may cancel or may add up, so they decide nothing.
                if (count := negations(clause, start)) < 2:
                    found.append(says_yes == (count == 0))
        return found

    def bare(text: str) -> Any:
        if (word := yes_or_no(text)) is not None:
            return word
        return only(verdicts(text)) if re.fullmatch(r"(?i)(?:not )?[\w-]+[.!]?", text) else None

    def offered(text: str) -> Any:
        # "Connected: no" names the property only to deny it.
        if filled_in := _FILLED_IN.search(text):
            named = only(verdicts(text[: filled_in.start()]))
            return yes_or_no(filled_in[1]) if named else None
        for clause in assertions(text):
            if re.fullmatch(r"(?i)(?:yes|no)[.!]?", clause):
                return yes_or_no(clause)
            if said := _SAID.search(clause):
                return bool(said[1])
            if _OPEN_QUESTION.search(clause):
                return None
            if found := verdicts(clause):
                return only(found)
        return None

    def claimed(text: str) -> Any:
        return None if _A_STEP.search(text) else offered(text)

    def closing(text: str) -> Any:
        # A search that ends on a missing link, or has one step only, ends on its verdict.
        found = None if " other " in text else offered(text)
        whole = len(reply.strip()) < len(text) + 10
        return found if found is False or whole or cues.CONCLUDES.search(text) else None

    return Reader(bare, claimed, offered, closing=closing)

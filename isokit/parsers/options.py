"""Find the options of a multiple-choice question, by letter and by text."""

import re
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cached_property, lru_cache
from string import ascii_uppercase
from typing import Any

from isokit.parsers.clauses import after, before, stems
from isokit.parsers.comparisons import COMPARED_WITH, comparison
from isokit.parsers.markup import plain, trim
from isokit.parsers.mentions import FIRM, NAMED, PASSING, PLAIN, Finder, Mention, apart
from isokit.parsers.numerals import NUMBER, as_python, value
from isokit.parsers.patterns import pattern
from isokit.parsers.phrases import boolean_finder, short_answer
from isokit.parsers.quantities import UNIT, number_finder

# Before most words, "A" is an article and "I" a pronoun.
_NO_WORD = r"(?!A (?!(is|and|or|has|\w+s|as|only|because|since|would)\b)[a-z]|I [a-z])"
_CAPITAL = rf"(?<![a-z0-9])(?-i:{_NO_WORD}[A-Z])(?![a-z0-9+#_]|['-][a-z])"
_LABEL = r"""(\b(options?|choices?|letter) ["']?|选项)\(?|(?<!\w)\((?=.\))|(?=.\))"""
_SMALL = r"(^|(?<=^\()|(?<=option ))[a-z](?=\)|, ?[a-z]\b|\.?$)|(?<=\b[a-z], )[a-z](?=,|\.?$)"
_LETTER = pattern(rf"(?P<label>{_LABEL})?(?P<letter>{_CAPITAL}|{_SMALL})\)?")
# Where a bare letter stands for an option, and not for a point of a figure.
_BEFORE_A_LETTER = pattern(r"(^|[,;/&+\[{和或]|\b(and|or|either|both|is|are|be|-))[ \"']*$")
# How an option's text is set: H_2S is H2S, and Al^3+ is Al (3+).
_SETTING = re.compile(r"[\s_{}~]|[(^](?=\d[+-])|(?<=\d[+-])\)")
_BESIDE = pattern(r"[.:]? ?(- )?\(?(an? |the )?")
_ORDINALS = ["first", "second", "third", "fourth", "fifth"]
_AND_OTHERS = r"(,? (and|or)|, \w\b)[^.;:]{0,30}? (are|do)"
_VERB = rf"({_AND_OTHERS}|( \w+){{0,3}}? (is|are|do|does|can|would|seems))( both| all| \w+ly)?"
_IS_NOT = "( ?not|n't| wrong| incorrect| false| unlikely| too| be ruled)"
_REJECTED = pattern(rf"{_VERB}{_IS_NOT}|([.:]? ?(wrong|incorrect)|: (false|no))([.,]| -|$)")
_LEADS_TO_IT = pattern(
    r"""(\b(is|are|be|was|it's|say|like|as)|[是为选])( (\w+ly|the|an?|at|to))* ?["']?$"""
)
_CHOOSES = r"correct|answer|(match|correspond|resembl|prefer)\w*|is right|choose|pick|go with"
_PICKS = pattern(rf"\b({_CHOOSES}|better|best|most likely|same (\w+ ){{1,2}}as)\b")
_IS_MORE = r"(is|are|be|looks?|appears?|seems?|has)( the| an?| much| \w+ly)* \w{3,}er"
_NO_DEGREE = "(?<!over)(?<!under)(?<!ther)(?<!center)(?<!corner)(?<!mber)(?<!water)(?<!letter)"
_COMPARES = pattern(rf"\b(more|most|\w{{3,}}est|{_IS_MORE}{_NO_DEGREE})\b(?!-)")
_DEMOTES = pattern(
    r"\b(less|least|worse|worst|fails?|lacks?|miss(es)?|differ(s|ent)|too|beyond|partial\w*)\b"
)
# Any verb, except one that only describes.
_DESCRIBES = "shows|depicts|features|contains|has|was|displays|includes|presents|marks|sits|lies"
_IS = "(is|are|(appears|seems) to be)"
_LOCATES = f"{_IS} ([\\w-]+ed|drawn|on|in(?! the same)|at|near|an?)"
_JUDGES = pattern(rf"""["']? (?!({_DESCRIBES}|{_LOCATES})\b)(\w+ly )?(\w+s|are|would|will)\b""")


@lru_cache(1000)
def _spelling(text: str, place: int) -> str:
    """The pattern of the ways in which prose names an option that has this text and position."""
    # "neither; they are equal" is named by its first word, and "a . . . b" by its parts in order.
    text = re.sub(r"(?i)^(an?|the) (?!is|has)|;.*", "", text).replace(". . .", "…")
    # "The second one" may also be the second option, so it counts only where both agree.
    for number, ordinal in enumerate(_ORDINALS, 1):
        if named := re.fullmatch(rf"(?i){ordinal} (\w+)|([a-z]+) {number}", text):
            noun = re.sub("(?i)image|picture|photo", "(image|picture|photo)", named[1] or named[2])
            return rf"{noun} #?{number}|{ordinal} ({noun}{'|one' * (number == place + 1)})"
    if side := re.fullmatch(r"(?i)(left|right) (\w+)", text):
        return rf"{side[1]} ({side[2]}|one|image)|on the {side[1]}"
    text = re.sub(r"(?<=[a-z]{3})s\b|\b(an?|the) |\((?=\d[+-])|(?<=\d[+-])\)", "", text)
    words = re.findall(r"[^\W_]+|[^\s_{},.]", text)
    spelled = [".{1,40}?" if word == "…" else re.escape(word) for word in words]
    return r"s?[\s_{}^,.]*(?-i:an? |the )?".join(spelled or ["(?!)"]) + "s?"


class Options:
    """The options of one problem. `letters` has the option that each letter stands for."""

    def __init__(
        self,
        options: Sequence[str],
        question: str,
        asked: str,
        lettered: bool,
        by_position: bool | None,
    ) -> None:
        self.options, self.question, self.asked = options, question, asked
        self.texts = {option: trim(plain(option)) for option in options}
        self.positions = dict(zip(ascii_uppercase, options, strict=False)) if lettered else {}
        self.letters = self.positions
        own = {option.upper(): option for option in options}
        if by_position is None:
            by_position = own.keys() == self.positions.keys()
        if not by_position and own.keys() <= set(ascii_uppercase):
            self.letters = own if own.keys() & self.positions.keys() else own | self.positions
        # Options that differ only in a letter or a digit are named by it: "Point B", "B is darker".
        marks = {o: re.findall(r"(?<![\w.])[A-Z1-9]\b(?!\.\d)", t) for o, t in self.texts.items()}
        named = {found[0]: option for option, found in marks.items() if len(found) == 1}
        shapes = {re.sub(rf"\b{mark}\b", "", self.texts[option]) for mark, option in named.items()}
        self.names = named if len(shapes) < len(named) else {}

    @cached_property
    def compared(self) -> Callable[[str, list[Mention]], list[Mention]]:
        return comparison(self.texts, self.asked)

    @cached_property
    def by_value(self) -> tuple[Finder, dict[Any, str]] | None:
        """For options that are all numbers of one unit, or a yes and a no: a finder of those."""
        amount = pattern(rf"\$?(?P<number>{NUMBER}) ?(?P<unit>[^\dπ√\\]*(\^\d)?)")
        found = {o: match for o, text in self.texts.items() if (match := amount.fullmatch(text))}
        numbers = {value(match["number"]): option for option, match in found.items()}
        if len(numbers) == len(self.texts) and len({m["unit"] for m in found.values()} - {""}) <= 1:
            return number_finder(self.question, self.asked), numbers
        verdicts = {boolean_finder("").alone(text): option for option, text in self.texts.items()}
        is_closed = len(self.options) == 2 and verdicts.keys() == {True, False}
        return (boolean_finder(self.asked), verdicts) if is_closed else None

    def _spelled_out(self, text: str) -> str | None:
        """Case can be all that tells two options apart, as with CO and Co."""
        wanted = _SETTING.sub("", trim(text))
        bare = {option: _SETTING.sub("", own) for option, own in self.texts.items()}
        alike = [option for option in bare if bare[option].lower() == wanted.lower()]
        return max(alike, key=lambda option: bare[option] == wanted, default=None)

    def exact(self, text: str) -> Any:
        """A letter, an option's text, both of them, or a run of letters such as "BD"."""
        text = trim(text)
        if option := self.letters.get(text.strip("()")) or self._spelled_out(text):
            return option
        both = re.fullmatch(r"\(?([A-Z])(?:[.):]? |[.):]|(?![A-Za-z]))(.+)", text)
        if both and (option := self.positions.get(both[1])):
            return option if option == self._spelled_out(both[2]) else None
        if len(set(text)) == len(text) and set(text) <= self.letters.keys():
            return tuple(map(self.letters.get, text))
        return None

    def _by_letter(self, text: str) -> list[Mention]:
        found = []
        for match in _LETTER.finditer(text):
            letter, is_label = match["letter"].upper(), match["label"] is not None
            option = self.letters.get(letter, letter if self.letters and len(text) < 9 else None)
            if letter in self.names and not (is_label and option):
                found.append(Mention(self.names[letter], *match.span(), PLAIN))
            elif option and (is_label or _BEFORE_A_LETTER.search(text, 0, match.start())):
                is_named = pattern(r" (is|are) (the )?(only )?(correct|right|best|answer)|: ")
                weight = PLAIN if is_label or is_named.match(text, match.end()) else NAMED
                found.append(Mention(option, *match.span(), weight))
        return found

    def _by_text(self, text: str) -> list[Mention]:
        if self.by_value:
            finder, options = self.by_value
            found = finder.mentions(text)
            for mention in found:
                if isinstance(number := mention.answer, Fraction):
                    # In "1/3 ≈ 0.33" the option may be either form.
                    rounded = options.get(round(number, 2) or number) if "≈" in text else None
                    mention.answer = options.get(number) or rounded or str(as_python(number))
                else:
                    mention.answer = options.get(number, number)
                mention.opposite = options.get(mention.opposite)
            return found
        spellings = {o: _spelling(own, place) for place, (o, own) in enumerate(self.texts.items())}
        for mark, option in self.names.items():
            if name := re.search(rf"\w+ {mark}\b", self.texts[option]):
                spellings[option] += f"|{name[0]}"
        return [
            Mention(option, *match.span(), PLAIN)
            for option, spelling in spellings.items()
            if not re.fullmatch(r"\(?[A-Za-z]\)?", self.texts[option])
            for match in pattern(rf"(?<![\w/^.-])({spelling})(?![\w+#^]|\.\d)").finditer(text)
        ]

    def _weight(self, text: str, mention: Mention) -> int:
        """By the part that the option plays in its clause."""
        lead, rest = before(text, mention.start), after(text, mention.end)
        own = text[mention.start : mention.end]
        if any(word.lower() not in self.asked for word in _DEMOTES.findall(lead + rest)):
            return NAMED
        is_given = _LEADS_TO_IT.search(lead) and re.fullmatch(r"( [^\d ]+){0,2}", rest)
        ends_it = re.match(r"[,.]|$", text[mention.end :])
        is_labelled = re.search(r"\([A-Z]\)|ption", own) and (is_given or ends_it)
        # With no question to go by, any clause may answer it.
        echoes = len({*stems(self.asked)} & {*stems(lead + rest)}) if self.asked else 1
        compares = _COMPARES.search(own + rest) or (is_given and _COMPARES.search(lead))
        if is_labelled or _PICKS.search(lead + own + rest) or (compares and echoes):
            return FIRM
        judges = _JUDGES.match(rest) and (echoes or not pattern(rf" {_IS}\b").match(rest))
        is_last_word = ends_it and (not self.asked or len(stems(lead)) <= 1)
        return PLAIN if compares or is_given or judges or is_last_word or echoes > 1 else PASSING

    def mentions(self, text: str) -> list[Mention]:
        by_letter, by_text = self._by_letter(text), self._by_text(text)
        merged: list[Mention] = []
        for mention in apart(by_letter + by_text):
            is_letter = mention in by_letter
            # "B. <the text of C>" picks two options, and so does "<the text of C> (B)".
            other = is_letter and self._spelled_out(text[mention.end :].lstrip(".:"))
            if merged and _BESIDE.fullmatch(text, merged[-1].end, mention.start):
                # A letter and a text side by side are one mention, and the letter counts.
                first = merged.pop()
                other = is_letter and first in by_text and mention.answer
                first.end, first.weight, mention = mention.end, PLAIN, first
            if other and other != mention.answer:
                mention.answer = None
            merged.append(mention)
        found = []
        for mention in merged:
            if not (self.by_value and mention in by_text and text[mention.end - 1] != ")"):
                is_compared = COMPARED_WITH.search(before(text, mention.start))
                if is_compared or _REJECTED.match(text, mention.end):
                    continue
                mention.weight = mention.weight and self._weight(text, mention)
            found.append(mention)
        return self.compared(text, found)

    def finder(self, several: bool, is_open: bool) -> Finder:
        """With `is_open`, a short answer that is no option is taken as it stands."""

        def mentions(text: str) -> list[Mention]:
            found = self.mentions(text)
            # "C is correct" need not be the whole of an answer that can have several parts.
            if several and len(found) == 1 and "only" not in text:
                found[0].weight = NAMED
            return found

        def outside(text: str) -> str | None:
            may_name_one = self.names or _LETTER.search(text)
            return short_answer(text, self.options) if is_open and not may_name_one else None

        namesakes = {
            o: self.names[letter]
            for letter, o in self.letters.items()
            if self.names.get(letter, o) != o and len(self.texts[o]) > 3
        }
        tail = rf"(?<=\d){UNIT}"
        return Finder(mentions, self.exact, outside, tail, "", self.options, several, namesakes)

"""The words with which a reply announces an answer, concludes, changes its mind or declines."""

import re

from isokit.parsers.patterns import pattern

_FOREIGN = "respuesta|resposta|risposta|réponse|antwort|ответ"
# A cheap test on raw text in lower case, for sentences that may hold `STATED`.
STATED_WORD = re.compile(
    f"answer|verdict|choice|option|grade|choose|select|pick|go with|答|选|正解|정답|{_FOREIGN}"
)
_ANSWER = "(answers?|verdict|(final|correct|best|right|my|selected|chosen) (choice|option)s?)"
# "Answer:", but not "how to reach the answer:".
_AS_A_LABEL = r"((?<!the )(?<!to )(?<!an )|(?<=^the )|(?<=, the ))"
_COLON = r"""( \([^()]{1,30}\))?["']? ?(:|=|-(?= )|→|$)"""
_TO_WHAT = r"( here| to (the|this|your) \w+| to whether [^:]{1,80}(?= is:))?"
_IS = r" (is|are|(must|should|would|will) be|remains)\b ?:?"
_CHOOSES = r"""I( would| will|'d|'ll)? ((choose|select|pick|go with)(?= (option )?\(?(?-i:[A-Z])\b)
    | go with(?= -?\d[\d.,]*!?$))"""
_FOREIGN_IS = r"( corre[ct]+[ae]| finale?)?( ?:| (es|é|è|est|ist|lautet)\b:?)( la(?= [A-Z]\b))?"
_CHINESE = "(答案|正确选项) ?(应该?|就)?([是为选] ?:?|:|$)|答:|(故|应|所以|因此)选择?:?"
STATED = pattern(
    rf"""(\b({_AS_A_LABEL}({_ANSWER}|^grade|^option letter){_COLON} | {_ANSWER}{_TO_WHAT}{_IS}
          | {_CHOOSES} | ({_FOREIGN}){_FOREIGN_IS})
      | {_CHINESE} | (正解|答え)[は:] | 정답[은:]) ?"""
)

# Ends the words before a cue when the cue is a condition, or the answer is not the reply's own.
NOT_ITS_VIEW = pattern(
    r"""\b(if|whether|unless|suppose|assume)\b[^,]*$ | ^if\b
      | (?<!\bI )(?<!\bwe )\b(think|believe|say|guess|expect)s? (that )?(the )?$
      | \b(wrong|incorrect|expected|previous|earlier|initial|alternative|other|another possible
          |common|tempting|next|second)(.best)?.$"""
)

# Headings that introduce a conclusion, but also turn up in the middle of the working.
HEADING = pattern(
    r"""^(step \d+[:.] )?((final|overall|optimal|game|my|the|in) )?
        (conclusion|result|outcome|output|summary|bottom line|winner|decision|assessment
          |evaluation|classification|prediction|solution|(?<=final )\w+|final|结论|结果)
        \s?(:|- |$) ?"""
)

CONCLUDES = pattern(
    r"""\b(therefore|thus|hence|consequently|so(?! far)|conclude|in (conclusion|short|summary)
          |overall|this (means|shows|confirms|indicates|suggests)|as a result)\b
      | ^(since|because|given|considering|based on(?! the (image|picture|table|graph|given)))\b
      | [∴⇒故] | 因此|所以|综上"""
)

# After these words an earlier answer cannot stand, even if no other follows.
_WAS_WRONG = r"\bI (was wrong|meant|misread|miscounted|made (a mistake|an error))|\bmy mistake"
_STARTS_OVER = "^(scratch that|correction:|on second thought)"
_WAIT = r"^(but |oh,? |no, |hmm,? )?(wait|hold on)\b"
RETRACTS = pattern(rf"{_WAS_WRONG}|{_STARTS_OVER}|{_WAIT}(.*\b(wrong|not right)\b|.*[^.!?]$)")
# After these it is in doubt.
_LOOKS_AGAIN = "on (a )?((second|closer) (look|inspection)|reflection)|let me (reconsider|correct)"
REVERSES = pattern(
    rf"{_WAS_WRONG}|{_STARTS_OVER}|{_WAIT}|^(actually|oops)\b|{_LOOKS_AGAIN}|等等|更正|不对"
)

_CANNOT = r"(I|we|and)( still| really)? (can(not|'t| not)|won't)|(im|not )possible( for me)? to"
_DO_IT = r"""(see|view|access|determine|answer|tell|help|assist|provide|give|say|read|identify
    |solve|decide|analy[sz]e|visuali[sz]e|calculate|locate|compare|judge|choose|make out|process
    |find (the|any) (image|target)|comply|do that|be sure)"""
_BE_DONE = "be (\\w+ly )?(determined|decided|answered|identified|solved|provided|calculated)"
_IS_UNSURE = (
    r"I('m| am) (not (\w+ )?(sure|certain|confident|able)|unsure|unable)|I (do not|don't) know"
)
_IMAGE = "(image|picture|graph|plot|diagram|figure|attach)"
_SEES_NOTHING = rf"I (do not|don't) see (an?|the|any) {_IMAGE}|no {_IMAGE} (was|is|has|came)"
_NEEDS_MORE = (
    r"I (do not|don't) have (enough|access|the ability)|but I (first )?need|I have no idea"
)
_TOO_LITTLE = r"(not (\w+ )?(enough|sufficient)|insufficient|(not|\w+n't) (provide|contain|give))"
_OPTIONS = r"the (\w+ )?(options|choices)"
_REQUEST = r"^(please|(could|can) you( please)?)"
_SEND = "(provide|(re-?)?upload|share|specify|send|attach|paste|clarify|describe)"
REFUSES = pattern(
    rf"""\b(({_CANNOT}|unable to) (\w+ly |even )?{_DO_IT} | can(not|'t| not) {_BE_DONE}
          | {_IS_UNSURE} | {_SEES_NOTHING} | {_NEEDS_MORE} | {_REQUEST} {_SEND}
          | {_TOO_LITTLE} (\w+ ){{0,2}}(information|data|detail) | information (\w+ )?is not suff
          | none of {_OPTIONS} (\w+ ){{0,2}}(match|correct)
          | not (\w+ )?(in|among|one of) {_OPTIONS} | (is |^)not (listed|an option))
      | ^(cannot \w+|not sure|unsure|unknown|unclear|undetermined|indeterminate|n/a|no idea)\W*$
      | 无法(确定|判断|回答|识别|看到|计算)|不知道|不确定|信息不足"""
)

# After a refusal, these words mean that the reply may answer all the same.
GUESSES = pattern(
    r"""\b(most likely|probably|(best|my) guess|I('d| would) (say|guess)|I think|I believe|therefore
          |(appears|seems) to be(?! missing| a mistake| an error)|looks like an?|will assume)\b"""
)

# A closing courtesy, which is no part of the answer.
SIGNS_OFF = pattern("(I )?hope th|(please )?(let me know|feel free)|is there anything|do you have")

# Words that may stand before an answer without changing it.
FILLER = pattern(
    r"""^((therefore|thus|hence|so|then|well|actually|wait|clearly|definitely|indeed|simply|still
          |probably|(most )?likely|I (think|believe|meant)|it('s| is| must be| should be)
          |correction|sorry|on second thought|that)[,:]? |[:→⇒∴] ?)+"""
)

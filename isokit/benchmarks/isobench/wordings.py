"""How replies to IsoBench's questions word their answers."""

from isokit.benchmarks.isobench.winners import RESULTS
from isokit.parsers.wordings import Quantity, Vocabulary

# A part of the function, or another one: "the numerator is odd", "-f(x) is convex".
_PART = "numerator|denominator|terms?|powers?|exponents?|degrees?|factors?|parts?|pieces?"
_DERIVED = "constants?|(sum|product|quotient|ratio|negative|multiple) of|derivative|inverse"
_BY_SYMBOL = r"((?<!= )(?<![\w=)])-f|\bf'+|\b(?-i:[NDGgHhPpQq])(?=\())(\(x\))? is\b"
_ANOTHER_FUNCTION = rf"""\b({_PART}|{_DERIVED})\b.*\b(is|are|has|have)\b | {_BY_SYMBOL}
    | 分子 | 分母 | \b(even|odd|convex|concave)[- ]({_PART}|numbers?|integers?|functions)\b"""

# "neither" and "both" are read even where they are not labels,
# so that "neither convex nor concave" is never taken for one of its words.
_PARITY = Vocabulary(
    frozenset({"even", "odd"}),
    names={
        "neither": r"""neither( an?)? (even|odd)( \w+)?,? n?or( an?)? (even|odd)
            | (not|(is|does)n't)( have| exhibit| show| either){0,2} (even|odd)[,.]?
              \s((and )?(it is )?not|n?or( is it)?) (even|odd)
            | no (even or odd )?(symmetry|parity)(?=\W*$)
            | neither(?=\W*$|["',;:]| symmetry| [-(])
            | 非奇非偶 | 既不是[奇偶]函数,? ?[也又]不是[奇偶]函数""",
        "both": "both (even and odd|odd and even)",
        "even": r"""even(?! (though|if|when|so|more|after|at|with|without|a|the)\b) | 偶函数
            | ^symmetr\w+ (about|with respect to|across) the y-axis | ^y-axis symmetry""",
        "odd": r"""odd(?! question| one| thing) | 奇函数
            | ^symmetr\w+ (about|with respect to) the origin | ^(origin|rotational) symmetry""",
    },
    about="even|odd|neither|symmetry|parity|[奇偶]",
    elsewhere=_ANOTHER_FUNCTION,
)
_CONVEXITY = Vocabulary(
    frozenset({"convex", "concave"}),
    names={
        "neither": r"""neither (\w+ )?con(vex|cave),? n?or (\w+ )?con(vex|cave)
            | not con(vex|cave),? (and not|n?or) con(vex|cave) | neither(?=\W*$)""",
        "both": "both con(vex|cave) and con(vex|cave)",
        "convex": "concave[- ]up(wards?)?|convex(?![- ]up)|凸函数",
        "concave": "concave([- ]down(wards?)?)?|凹函数",
    },
    about="convex|concave|neither|[凸凹]",
    elsewhere=_ANOTHER_FUNCTION,
)

_ISOMORPHISM = Vocabulary(
    frozenset({True, False}),
    claims={
        True: r"""(?<!-)isomorphic(?! graphs (must|have|share)| components?)
            | structurally (identical|equivalent|the same) | be relabell?ed
            | identical (in )?structure | the same underlying structure
            | isomorphism(?= (\w+ ){0,6}(exists|is possible))
            | (?<=is (an|no) )isomorphism | 同构(?!的?(图|映射))""",
        False: "non[- ]?isomorphi(c|sm)|structurally (different|distinct)",
    },
    about="isomorph|structurally|同构",
)
_CONNECTION = Vocabulary(
    frozenset({True, False}),
    claims={
        True: r"""(?<!directly )connected
              (?! components?| directly(?! or)| (sub)?graph| to any| only| by an? (direct )?edge)
            | reachable(?! nodes| set) | possible to (reach|get from)(?!.*directly)
            | (?<!direct )(path|route)(?= (\w+ ){0,8}exists?\b)
            | ((?<=is a )|(?<='s a )|(?<=exists a )|(?<=found a )|(?<=\bno ))
              (path|route|connection)
            | (in|to) the same (connected )?component | 连通(?!分量|分支) | 相连""",
        False: r"""(disconnected|unconnected|unreachable)(?! components?| graph)
            | ((impossible|no way) to (reach|get from)|can(not|'t) be reached)(?!.*directly)
            | (in|to) (two )?(different|separate|distinct) (connected )?components""",
    },
    about="connect|reach|path|route|component|连通|相连",
    # A step of a search, not its verdict.
    elsewhere=r"""^(node |vertex )?\w+ is connected (to|with)\b
        | \b(nodes|vertices) reachable | \bto (any|all|no) other""",
)

_FLOW = Quantity(
    r"""max(imum|imal)?\.?[- _]?((possible|total|feasible|achievable|s-t|amount of) )*
        flow(?![- ,/]*min) | 最大流 | can (send|push|carry) (at most|up to)""",
    loosely=r"\btotal\b(?= flow| ?[:=]| is)|\bthe flow\b",
)
_CORNERS = Quantity(
    r"break[- ]?points?|points where the (\S+ )?slope|slope changes|断点|转折点|拐点",
    counted=True,
    loosely=r"\btotal\b(?= ?[:=]| is)|\bcount\b|such points|corners|kinks|vertices",
)

WORDINGS = (_PARITY, _CONVEXITY, RESULTS, _ISOMORPHISM, _CONNECTION, _FLOW, _CORNERS)

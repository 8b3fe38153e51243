"""Turn text into numbers and conditions. The text is parsed by a grammar and never run."""

from __future__ import annotations

import re
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from itertools import accumulate
from typing import Any

from greedify_core.errors import InputError, InputLimitError, quoted
from greedify_core.formula import Condition, Number
from greedify_core.limits import MAX_EXPRESSION_LENGTH, MAX_NESTING

KEYWORDS = ("and", "or", "not", "always", "never")

_PLAIN_NUMBER = re.compile(r"(-?[0-9]{1,30}(?:\.[0-9]{1,30})?)(?:/([1-9][0-9]{0,30}))?")
_TYPESET_SIGNS = {"−": "-", "–": "-", "×": "*", "·": "*", "÷": "/", "≤": "<=", "≥": ">=", "≠": "!="}
_TYPESET_SIGN_OUTSIDE_INDEX = re.compile(rf"\[[^\[\]]*\]|[{''.join(_TYPESET_SIGNS)}]")
_LIKELY_MEANINGS = (
    (r"[&|]|\b(AND|OR|NOT)\b", "conditions are joined by 'and', 'or' and 'not'"),
    (r"=[<>]", "the comparisons are <, <=, =, !=, >= and >, and an implication is written with 'when'"),
    (r"(?i)^(true|false)$", "write 'always' or 'never'"),
    (r"\b(v|theta|θ)\(|\b(V|Theta)[(\[]", "write v[state] and theta[0]"),
    (r"\d,\d", "a decimal takes a point and no separators, as in 0.5 or 1000"),
    (r"\d[\s_'’]\d{3}", "a number takes no separators, as in 1000"),
    (r"\d\s*%", "write a percentage as a fraction, as in 5/100"),
    (r"\b[^\W\d]\w*\s*\(", "there are no functions, and a product needs *, as in p*(1 - p)"),
    (r"[\d)]\s*[^\W\d]|[\d)]\s*\(", "a product needs *, as in 2*p"),
)


def _parse(text: str, start: str, expected: str) -> Any:
    from lark import UnexpectedInput

    from greedify_core.grammar import PARSER

    if len(text) > MAX_EXPRESSION_LENGTH:
        raise InputLimitError(f"the expression is past the limit of {MAX_EXPRESSION_LENGTH:,} characters")
    depths = accumulate(1 if bracket == "(" else -1 for bracket in re.findall("[()]", text))
    if max(depths, default=0) > MAX_NESTING:
        raise InputLimitError(f"the expression is past the limit of {MAX_NESTING} levels of nesting")
    plain = _TYPESET_SIGN_OUTSIDE_INDEX.sub(lambda found: _TYPESET_SIGNS.get(found[0], found[0]), text)
    try:
        return PARSER.parse(plain, start)
    except UnexpectedInput as error:
        ended = getattr(getattr(error, "token", None), "type", None) == "$END"
        where = "it ends too early" if ended else f"it goes wrong at character {error.column}"
        hint = next(
            (f"; {hint}" for pattern, hint in _LIKELY_MEANINGS if re.search(pattern, plain[:500])), ""
        )
        raise InputError(f"{quoted(text)} is not {expected}: {where}{hint}") from None
    except InputError as error:
        raise type(error)(f"in {quoted(text)}: {error}") from None


@lru_cache(maxsize=4096)
def parse_number(text: str) -> Number:
    """An exact number or expression: `0.1` is 1/10, and `p^2` is `p**2`."""
    if plain := _PLAIN_NUMBER.fullmatch(text):
        top, bottom = Decimal(plain[1]).as_integer_ratio()
        return Fraction(top, bottom * int(plain[2] or 1))
    return _parse(text, "sum", "a number or an expression")


def parse_condition(text: str) -> Condition:
    """Comparisons, which may be chained, joined by `and`, `or` and `not`; or `always`."""
    return _parse(text, "condition", "a condition such as 'p > 1/2'")

"""Turn text into numbers and conditions. The text is parsed by a grammar and never run."""

from __future__ import annotations

import re
from decimal import Decimal
from fractions import Fraction
from functools import cache, lru_cache
from itertools import accumulate
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedInput, v_args

from greedify_core import formula
from greedify_core.errors import InputError, quoted
from greedify_core.formula import Condition, Formula, Number
from greedify_core.limits import MAX_EXPRESSION_LENGTH, MAX_NESTING

KEYWORDS = ("and", "or", "not", "always", "never")

_GRAMMAR = r"""
?condition: conjunction ("or" conjunction)*          -> any_of
?conjunction: negation ("and" negation)*             -> all_of
?negation: "not" negation                            -> negated
         | "always"                                  -> always
         | "never"                                   -> never
         | sum (RELATION sum)+                       -> chain
         | "(" condition ")"
?sum: product (SIGN product)*
?product: unary (TIMES unary)*
?unary: SIGN unary                                   -> signed
      | atom POWER unary                             -> power
      | atom
?atom: NUMBER                                        -> number
     | NAME                                          -> name
     | INDEXED                                       -> indexed
     | "(" sum ")"

RELATION: "<=" | ">=" | "==" | "!=" | "<" | ">" | "="
SIGN: "+" | "-"
POWER.2: "**" | "^"
TIMES: "*" | "/"
INDEXED.2: /(theta|θ|v)\s*\[([^\[\]]|\[[^\[\]]*\])*\]/
NUMBER: /([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?/
NAME: /[^\W\d]\w*/
%ignore /\s+/
"""

_TYPESET_SIGNS = {"−": "-", "–": "-", "×": "*", "·": "*", "÷": "/", "≤": "<=", "≥": ">=", "≠": "!="}
_TYPESET_SIGN_OUTSIDE_INDEX = re.compile(rf"\[[^\[\]]*\]|[{''.join(_TYPESET_SIGNS)}]")
_LIKELY_MEANINGS = (
    (r"\d,\d", "a decimal takes a point and no separators, as in 0.5 or 1000"),
    (r"\d\s*%", "write a percentage as a fraction, as in 5/100"),
    (r"\b[^\W\d]\w*\s*\(", "there are no functions, and a product needs *, as in p*(1 - p)"),
    (r"[\d)]\s*[^\W\d]|[\d)]\s*\(", "a product needs *, as in 2*p"),
)


@v_args(inline=True)
class _Builder(Transformer[Token, Any]):
    def number(self, token: Token) -> Fraction:
        mantissa, _, exponent = token.lower().partition("e")
        formula.require_digits(len(mantissa) + abs(float(exponent or 0)))
        return Fraction(Decimal(str(token)))

    def name(self, token: Token) -> Formula:
        return formula.parameter(str(token))

    def indexed(self, token: Token) -> Formula:
        head, _, rest = token.partition("[")
        index = rest[:-1].strip()
        if head.strip() == "v":
            return Formula("v", (index,))
        if not re.fullmatch("[0-9]{1,9}", index):
            raise InputError(f"{quoted(token)} needs a whole-number index, counted from 0")
        return Formula("theta", (int(index),))

    def signed(self, sign: Token, value: Number) -> Number:
        return formula.negate(value) if sign == "-" else value

    def power(self, base: Number, _: Token, exponent: Number) -> Number:
        return formula.power(base, exponent)

    def sum(self, first: Number, *rest: Any) -> Number:
        return formula.add(first, *map(self.signed, rest[::2], rest[1::2]))

    def product(self, first: Number, *rest: Any) -> Number:
        pairs = zip(rest[::2], rest[1::2])
        return formula.multiply(first, *(formula.invert(x) if op == "/" else x for op, x in pairs))

    def chain(self, *parts: Any) -> Condition:
        links = zip(parts[::2], parts[1::2], parts[2::2])
        return self.all_of(*(Condition("==" if op == "=" else str(op), (a, b)) for a, op, b in links))

    def all_of(self, *parts: Condition) -> Condition:
        return parts[0] if len(parts) == 1 else Condition("and", parts)

    def any_of(self, *parts: Condition) -> Condition:
        return parts[0] if len(parts) == 1 else Condition("or", parts)

    def negated(self, part: Condition) -> Condition:
        return part.args[0] if part.op == "not" else Condition("not", (part,))

    def always(self) -> Condition:
        return formula.ALWAYS

    def never(self) -> Condition:
        return formula.NEVER


@cache
def _parser(start: str) -> Lark:
    return Lark(_GRAMMAR, start=start, parser="lalr", lexer="basic", transformer=_Builder())


def _parse(text: str, start: str, expected: str) -> Any:
    if len(text) > MAX_EXPRESSION_LENGTH:
        raise InputError(f"the expression is past the limit of {MAX_EXPRESSION_LENGTH:,} characters")
    depths = accumulate(1 if bracket == "(" else -1 for bracket in re.findall("[()]", text))
    if max(depths, default=0) > MAX_NESTING:
        raise InputError(f"the expression is past the limit of {MAX_NESTING} levels of nesting")
    plain = _TYPESET_SIGN_OUTSIDE_INDEX.sub(lambda found: _TYPESET_SIGNS.get(found[0], found[0]), text)
    try:
        return _parser(start).parse(plain)
    except UnexpectedInput as error:
        ended = getattr(getattr(error, "token", None), "type", None) == "$END"
        where = "it ends too early" if ended else f"it goes wrong at character {error.column}"
        hint = next(
            (f"; {hint}" for pattern, hint in _LIKELY_MEANINGS if re.search(pattern, plain[:500])), ""
        )
        raise InputError(f"{quoted(text)} is not {expected}: {where}{hint}") from None
    except InputError as error:
        raise InputError(f"in {quoted(text)}: {error}") from None


@lru_cache(maxsize=4096)
def parse_number(text: str) -> Number:
    """An exact number or expression: `0.1` is 1/10, and `p^2` is `p**2`."""
    return _parse(text, "sum", "a number or an expression")


def parse_condition(text: str) -> Condition:
    """Comparisons, which may be chained, joined by `and`, `or` and `not`; or `always`."""
    return _parse(text, "condition", "a condition such as 'p > 1/2'")

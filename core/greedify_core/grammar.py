"""The grammar of numbers and conditions. Importing it builds the parser."""

from __future__ import annotations

import re
from fractions import Fraction
from typing import Any

from lark import Lark, Token, Transformer, v_args

from greedify_core import formula
from greedify_core.errors import InputError, quoted
from greedify_core.formula import Condition, Formula, Number

GRAMMAR = r"""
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


@v_args(inline=True)
class _Builder(Transformer[Token, Any]):
    def number(self, token: Token) -> Fraction:
        return formula.decimal(str(token))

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


PARSER = Lark(GRAMMAR, start=["sum", "condition"], parser="lalr", lexer="basic", transformer=_Builder())

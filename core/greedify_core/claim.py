"""A statement about a problem, to be proved or refuted."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from greedify_core.formula import Condition, Number, parameters_in, to_text
from greedify_core.method import Method

KINDS = ("theta", "greedy", "fixed_points", "pathology", "holds", "diverges")
PATHOLOGIES = ("oscillation", "multiple-fixed-points", "suboptimal", "worst-case")
DIVERGING_ALGORITHMS = ("expected-td", "fitted-value-iteration")


@dataclass(frozen=True)
class Claim:
    """`when` implies the statement; with `exactly`, the two are equivalent.

    | kind         | subject                                |
    |--------------|----------------------------------------|
    | theta        | a tuple of numbers                     |
    | greedy       | the names of a state and of an action  |
    | fixed_points | a count                                |
    | pathology    | one of `PATHOLOGIES`                   |
    | holds        | a `Condition`                          |
    | diverges     | one of `DIVERGING_ALGORITHMS`          |
    """

    kind: str
    subject: Any
    when: Condition | None = None
    exactly: bool = False
    options: tuple[tuple[str, str], ...] = ()
    """The claim's own `td`, `critic` and `epsilon`, which override those of the run."""

    def method(self, of_run: Method) -> Method:
        return of_run.changed(**dict(self.options))

    def numbers(self) -> Iterator[Number]:
        if self.kind == "theta":
            yield from self.subject
        if self.kind == "holds":
            yield from self.subject.numbers()
        if self.when:
            yield from self.when.numbers()

    @property
    def parameters(self) -> set[str]:
        return set().union(*map(parameters_in, self.numbers()))

    def map(self, change: Callable[[Number], Number]) -> Claim:
        subject = self.subject
        if self.kind == "theta":
            subject = tuple(map(change, subject))
        if self.kind == "holds":
            subject = subject.map(change)
        return replace(self, subject=subject, when=self.when.map(change) if self.when else None)

    def to_dict(self) -> dict[str, Any]:
        scope = {"exactly_when" if self.exactly else "when": str(self.when)} if self.when else {}
        if self.kind == "greedy":
            body: dict[str, Any] = {"greedy": {"state": self.subject[0], "action": self.subject[1], **scope}}
        else:
            subject = [*map(to_text, self.subject)] if self.kind == "theta" else str(self.subject)
            body = {self.kind: subject, **scope}
        return body | dict(self.options)

    def __str__(self) -> str:
        if self.kind == "theta":
            text = f"θ* = ({', '.join(map(to_text, self.subject))})"
        elif self.kind == "greedy":
            text = f"greedy at {self.subject[0]} is {self.subject[1]}"
        elif self.kind == "fixed_points":
            text = f"API has {self.subject} fixed point{'' if self.subject == 1 else 's'}"
        else:
            text = {"pathology": "pathology {}", "holds": "{}", "diverges": "{} diverges"}[self.kind]
            text = text.format(self.subject)
        if self.when:
            text += f"{' exactly' * self.exactly} when {self.when}".replace(" when always", " always")
        options = ", ".join(f"{name} {value}" for name, value in self.options)
        return f"{text} (with {options})" if options else text

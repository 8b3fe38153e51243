"""A damaged file is either refused by name or read as a problem that can be written and read again."""

from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from greedify import InputError, loads

FILES = [
    *sorted((Path(__file__).parents[1] / "core" / "saved").iterdir()),
    Path(__file__).with_name("door.pomdp"),
]
PIECES = [
    *"{}[]():,-*&!#|>?%'\"\\/^.\n\t 019ep",
    ": ",
    "- ",
    "<<: ",
    "null",
    "end",
    "1e400",
    "é",
    "²",
    "\0",
    "\u2028",
]

edits = st.tuples(
    st.integers(0, 10**6),
    st.sampled_from([0, 0, 1, 1, 2, 5, 30]),
    st.sampled_from([b"", *(piece.encode() for piece in PIECES)]) | st.binary(max_size=2),
)


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.name)
def test_mangled_files(file):
    outcomes = Counter()

    @settings(max_examples=max(400, settings.default.max_examples))
    @given(st.lists(edits, min_size=1, max_size=3))
    def read_mangled(changes):
        content = file.read_bytes()
        for position, removed, inserted in changes:
            position %= len(content)
            content = content[:position] + inserted + content[position + removed :]
        try:
            problem = loads(content, file.name)
        except InputError as error:
            assert str(error).startswith(file.name)
            outcomes["refused"] += 1
        else:
            assert loads(problem.to_yaml()) == problem
            outcomes["read"] += 1

    read_mangled()
    assert min(outcomes["read"], outcomes["refused"]) >= 10

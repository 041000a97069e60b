"""The forms that a file of events may take."""

import io
import json
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tenterhook_cli.failures import BadInput
from tenterhook_cli.publishing import reading

A, B = '{"a": "Łódź"}', '{"b": "\u2028\x85"}'


def read(content):
    content = content.encode() if isinstance(content, str) else content
    return list(reading.values(io.BufferedReader(io.BytesIO(content))))


@pytest.mark.parametrize(
    ("content", "lines"),
    [
        (f"{A}\n{B}", [1, 2]),
        (f"\ufeff{A}\r\n\r\n  {B} \r\n\r\n", [1, 3]),
        (f"{A}\r{B}\r", [1, 2]),
        (f"\ufeff{A}\n\ufeff{B}\n", [1, 2]),
        (f"{A}\r\n{B}\r\n".encode("utf-16"), [1, 2]),
        (f"[{A},{B}]", [1, 1]),
        (f"[\n{A}\n,\n{B}\n]\n[]", [2, 4]),
        (f'{{\n  "events": [\n{A},\n{B}]\n}}', [3, 4]),
        (f"{A}\n{B}".replace(":", ":\n"), [1, 3]),
    ],
)
def test_every_form_gives_the_same_events_with_their_lines(content, lines):
    assert read(content) == list(zip(lines, map(json.loads, (A, B)), strict=True))


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (f'{A}\n{{"a": 1\n{B}\n', "line 2: .*line ends before"),
        (f'{A}\n{{"a": "cut', "line 2: .*input ends"),
        (f"{A}\n# note\n", "line 2: .*'#' at column 1"),
        (f"{A},\n{B}", "line 1: .*','"),
        ('\n{\n"a": 1\n"b": 2}', "line 2: .*at line 4, column 1"),
        (f"[{A}\n{B}]", "line 2: expected a comma"),
        (f"[{A},\n{B}", "line 2: expected a comma, or ]"),
        (f'{{"events": [{A}], "more": 1}}', "line 1: expected }"),
        (f'{A}\n{{"a": NaN}}', "line 2: NaN"),
        (f'{A}\n{{"a": 1, "a": 2}}', "line 2: .*twice"),
        ('{}\n{"a": "café"}'.encode("cp1252"), "line 2: .*UTF-8"),
        (b"\x1f\x8b\x08\x08", "line 1: .*UTF-8"),
        (A.encode("utf-16")[:-1], "UTF-8"),
        ('{"a":' + "[" * 100_000, "line 1: nested too deeply"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_bad_text_is_named_by_its_line(content, complaint):
    with pytest.raises(BadInput, match=complaint):
        read(content)


@pytest.fixture(scope="class")
def small_window():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reading, "LONGEST_VALUE", 200)
        yield


@pytest.mark.usefixtures("small_window")
class TestPastTheWindow:
    @given(
        st.lists(st.dictionaries(st.just("a"), st.text(max_size=12)), max_size=40),
        st.integers(0, 500),
        st.booleans(),
    )
    def test_no_event_is_lost_at_its_edge(self, events, gap, listed):
        texts = [" " * gap + json.dumps(event) for event in events]
        content = "[" + ",\n".join(texts) + "]" if listed else "\n".join(texts)
        assert read(content) == list(enumerate(events, 1))

    def test_column_counts_from_the_start_of_the_line(self):
        with pytest.raises(BadInput, match=r"line 2: .*'!' at column 3002\."):
            read("\n[" + "{}," * 1000 + "!")

    @pytest.mark.parametrize("endless", ['"' + "x" * 1000, "[" + "1," * 1000])
    def test_endless_event_is_refused(self, endless):
        with pytest.raises(BadInput, match=r"line 2: .*over the limit"):
            read('{}\n{"a":' + endless)

    def test_memory_does_not_grow_with_the_file(self):
        source = io.BufferedReader(io.BytesIO(json.dumps([{"a": "x" * 150}] * 10_000).encode()))
        tracemalloc.start()
        try:
            count = sum(1 for _ in reading.values(source))
            _, peak = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
        assert count == 10_000
        assert peak < 500_000

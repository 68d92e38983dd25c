"""When memory runs out, whole events are dropped and counted, and the file stays valid."""
import csv
from pathlib import Path

import pytest
from print_scenes import events, messages
from support import FAILING_ALLOCATOR, build, run

VALUE = 'a,"b"'.rjust(150)


@pytest.mark.parametrize("number, parse, event", [
    (0, messages, f"label: id=7, text={VALUE}, "),
    (1, lambda text: [row[3:6] for row in csv.reader(text.splitlines()[1:])],
     ["label", "id=7", f" text={VALUE}"]),
    (2, lambda text: [each["params"] for each in events(text)], {"id": "7", "text": VALUE}),
], ids=["text", "csv", "json"])
def test_each_allocation_may_fail(tmp_path, number, parse, event):
    program = build("asan").compile([Path(__file__).parent / "starved.c", FAILING_ALLOCATOR],
                                    internal=True)
    drops = [int(line) for line in run([program, number], cwd=tmp_path).stdout.split()]
    assert {0, 1} <= set(drops) and drops[-1] == 0
    for name, dropped in enumerate(drops):
        assert parse((tmp_path / str(name)).read_text()) == [event] * (12 - dropped)

"""The harness can fail: a check that never does would hide every fault."""
import shutil
import sys

import pytest

from support import ROOT, assert_healthy, run

UNIT = """
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <cmocka.h>
static void *volatile lost;
static void leaks(void **state) { (void)state; lost = malloc(99); lost = NULL; }
static void fails(void **state) { (void)state; assert_int_equal(1, 2); }
int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(%s)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
"""


def last_line_of_a_run(tmp_path, name, text, env=None):
    shutil.copy(ROOT / "tests/conftest.py", tmp_path)
    (tmp_path / name).write_text(text)
    done = run([sys.executable, "-m", "pytest"], {"PYTHONPATH": ROOT / "tests", **(env or {})},
               timeout=1200, check=False, cwd=tmp_path)
    return done.returncode, done.stdout.splitlines()[-1]


@pytest.mark.parametrize("ci, outcome", [(None, (0, "0 passed, 0 failed, 1 skipped")),
                                         ("true", (1, "0 passed, 1 failed"))])
def test_a_skip_fails_only_in_ci(ci, outcome, tmp_path):
    test = "import support\ndef test(): support.need_programs('no-such-program')"
    assert last_line_of_a_run(tmp_path, "test_skips.py", test, {"CI": ci}) == outcome


@pytest.mark.parametrize("case, totals", [("fails", "0 passed, 2 failed"),
                                          ("leaks", "1 passed, 1 failed")])
def test_a_fault_in_a_unit_test_is_counted(case, totals, tmp_path):
    assert last_line_of_a_run(tmp_path, "unit_faulty.c", UNIT % case) == (1, totals)


def test_a_trace_with_an_error_is_not_healthy(tmp_path):
    event_without_a_sequence = bytes.fromhex("0a06" "4001" "5a024803")
    (tmp_path / "trace").write_bytes(event_without_a_sequence)
    with pytest.raises(AssertionError, match="track_event"):
        assert_healthy(tmp_path / "trace")

"""A trace in format version 1 stays readable. It holds three frames of examples/vulkan_demo."""
import json

from perfetto_queries import rows
from support import ROOT, assert_healthy, build, run

TRACE = ROOT / "tests/fixtures/format-1.pftrace"
TOTALS = {"cmd_buffer": (3, 71458462), "compute": (3, 3708675), "render_pass": (9, 65449470),
          "submit_and_wait": (3, 72286949), "vkQueueSubmit": (3, 2610897)}


def test_perfetto_reads_it():
    assert_healthy(TRACE)
    found = {name: (count, total) for name, count, total in
             rows(TRACE, "select name, count(*), sum(dur) from slice group by name")}
    assert {name: found[name] for name in TOTALS} == TOTALS


def test_report_reads_it():
    report = json.loads(run([build().utrace, "report", "--json", TRACE]).stdout)
    found = {row["name"]: (row["count"], row["total_ns"]) for row in report["ranges"]}
    assert {name: found[name] for name in TOTALS} == TOTALS
    assert found["compile %s"][0] == 4
    assert (report["frames"], report["dropped"], report["unmatched"]) == (3, 0, 0)

"""Real recordings of the example, checked against Perfetto's trace processor."""
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from reporting import report, utrace
from support import build, run, sql, vulkan_env

FRAMES = 8


def record(trace, *options, stack="debian", frames=FRAMES):
    demo = build().make("examples/vulkan_demo") / "vulkan-demo"
    return run([build().utrace, "record", "-o", trace, "--", demo, "--frames", frames, *options],
               vulkan_env(stack), timeout=120)


@pytest.mark.parametrize("stack", ["debian", "swiftshader"])
def test_agrees_with_sql(tmp_path, stack):
    trace = tmp_path / "demo.pftrace"
    summary = record(trace, stack=stack).stderr
    assert utrace("report", trace).stdout in summary

    figures = "count(*) as count, sum(dur) as total_ns, min(dur) as min_ns, max(dur) as max_ns"
    gpu, cpu = sql(
        trace, f"select name, 'gpu' as domain, {figures} from gpu_slice group by 1",
        "select coalesce(extract_arg(arg_set_id, 'debug.name_format'), slice.name) as name, "
        f"'cpu' as domain, {figures} from slice join thread_track on track_id = thread_track.id "
        "where dur > 0 group by 1")
    result = report(trace)
    assert result["frames"] == FRAMES and len(gpu) >= 7 and len(cpu) >= 3
    assert ({tuple(row[key] for key in gpu[0]) for row in result["ranges"]} ==
            {tuple(row.values()) for row in gpu + cpu})


def test_diff_finds_the_pass_that_was_made_slower(tmp_path):
    before, after = tmp_path / "before.pftrace", tmp_path / "after.pftrace"
    # Side by side, so that whatever else the machine is doing slows both.
    with ThreadPoolExecutor() as pool:
        runs = [pool.submit(record, before, frames=160),
                pool.submit(record, after, "--slow", "post-processing", frames=80)]
    assert [done.result().returncode for done in runs] == [0, 0]
    done = utrace("diff", "--json", "--fail-above", "50", before, after, check=False)
    passes = [row for row in json.loads(done.stdout)["ranges"]
              if row["domain"] == "gpu" and len(row["path"]) == 2]
    worst = max(passes, key=lambda row: row["change_ns"])
    assert (worst["name"], worst["status"], done.returncode) == ("post-processing", "slower", 1)

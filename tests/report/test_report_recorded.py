"""Real recordings of the example, checked against Perfetto's trace processor."""
import json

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


def unsteadiness(traces):
    """The slowest quarter of any run against the fastest, in a pass that none of them changed."""
    quarters = ("select avg(dur) as ns from (select dur, ntile(4) over (order by ts) as quarter "
                "from gpu_slice where name = 'scene') group by quarter")
    times = [row["ns"] for trace in traces for row in sql(trace, quarters)[0]]
    return max(times) / min(times)


def steady_pair(folder):
    """The software GPU shares its cores with other tests, and diff takes a load that shifts for
    noise. So this records until the machine has held steady, or else gives the steadiest pair."""
    pairs = {}
    for attempt in range(8):
        pair = folder / f"before{attempt}.pftrace", folder / f"after{attempt}.pftrace"
        record(pair[0], frames=40)
        record(pair[1], "--slow", "post-processing", frames=40)
        pairs[pair] = unsteadiness(pair)
        if pairs[pair] < 1.3:
            break
    return min(pairs, key=pairs.get)


def test_diff_finds_the_pass_that_was_made_slower(tmp_path):
    before, after = steady_pair(tmp_path)
    done = utrace("diff", "--json", "--fail-above", "50", before, after, check=False)
    passes = [row for row in json.loads(done.stdout)["ranges"]
              if row["domain"] == "gpu" and len(row["path"]) == 2]
    worst = max(passes, key=lambda row: row["change_ns"])
    assert (worst["name"], worst["status"], done.returncode) == ("post-processing", "slower", 1)

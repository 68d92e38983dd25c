"""Real recordings of the example, checked against Perfetto's trace processor."""
import pytest

from reporting import report, utrace
from support import build, run, sql, vulkan_env

FRAMES = 8


def record(trace, stack):
    demo = build().make("examples/vulkan_demo") / "vulkan-demo"
    return run([build().utrace, "record", "-o", trace, "--", demo, "--frames", FRAMES],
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


def test_an_engine_beneath_the_layer_is_counted_once(tmp_path):
    trace = tmp_path / "engine.pftrace"
    engine = build().make("examples/engine") / "engine"
    run([build().utrace, "record", "-o", trace, "--", engine], vulkan_env("debian"))
    result = report(trace)
    counts = {row["name"]: row["count"] for row in result["ranges"]}
    assert (result["frames"], counts["cmd_buffer"], counts["simulate"]) == (30, 30, 30)
    assert sum(row["self_ns"] for row in result["hotspots"]) == result["gpu_busy"]["total_ns"]

"""On Zink, the OpenGL and Vulkan tracks describe the same work."""
import json

from support import assert_healthy, build, need_programs, opengl_env, run, sql

GLMARK2 = ["glmark2", "-s", "160x120", "-b", "shadow:nframes=12"]
PASSES = """select substr(track.name, 1, 8) as track, count(*) as n from gpu_slice
            join track on track_id = track.id where gpu_slice.name = 'render_pass' group by 1"""


def trace_of(folder, command, *, windowed=True, layer_alone=False):
    """Returns the report, and the number of passes on each track."""
    need_programs("xvfb-run", "glmark2")
    path = folder / "trace.pftrace"
    if layer_alone:
        variables = {**build().layer_env, "UTRACE_PFTRACE": path}
        tracer = ["env", *(f"{name}={value}" for name, value in variables.items())]
    else:
        tracer = [build().utrace, "record", "-o", path, "--"]
    run([*["xvfb-run", "-a"] * windowed, *tracer, *command], opengl_env("zink"), timeout=300)
    assert_healthy(path)
    report = json.loads(run([build().utrace, "report", "--json", path]).stdout)
    assert (report["dropped"], report["unmatched"]) == (0, 0)
    return report, {row["track"]: row["n"] for row in sql(path, PASSES)[0]}


def counted(report, name):
    return sum(each["count"] for each in report["hotspots"]
               if each["domain"] == "gpu" and each["title"].startswith(name))


def test_work_is_on_both_tracks_and_counts_once_with_opengls_frames(tmp_path):
    report, passes = trace_of(tmp_path, GLMARK2)
    assert report["frames"] == 12
    assert passes["Graphics"] >= 24 and counted(report, "render_pass") == passes["OpenGL c"] >= 24
    assert all(each["title"].startswith(("render_pass", "update_buffer"))
               for each in report["hotspots"] if each["domain"] == "gpu")
    self_ns = sum(each["self_ns"] for each in report["ranges"] if each["domain"] == "gpu")
    assert self_ns == report["gpu_busy"]["total_ns"]


def test_the_vulkan_layer_alone_counts_zinks_work(tmp_path):
    report, passes = trace_of(tmp_path, GLMARK2, layer_alone=True)
    assert list(passes) == ["Graphics"] and counted(report, "render_pass") == passes["Graphics"]


def test_the_programs_own_vulkan_work_counts_beside_its_opengl_work(tmp_path):
    program = build().compile("tests/zink/both_apis.c", vkx=True, libs=["EGL", "GL"])
    report, passes = trace_of(tmp_path, [program], windowed=False)
    assert set(passes) == {"Graphics", "OpenGL c"}
    assert [counted(report, name) for name in ("fill_buffer", "render_pass")] == [7, 5]

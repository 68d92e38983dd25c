"""Real programs under `utrace record`, with the validation layer below ours."""
import re

import pytest

from layered import STACKS, Trace, validation_messages
from support import build, need_programs, run, validated, vulkan_env

EVERYTHING = ["--tracepoints", "all", "--indirects"]
FFMPEG = ("ffmpeg -init_hw_device vulkan=v -filter_hw_device v -f lavfi -i testsrc=s=320x240:d=0.4 "
          "-vf format=rgba,hwupload,gblur_vulkan,hwdownload,format=rgba -f framemd5 -").split()


def launch(argv, env, windowed):
    need_programs(*["xvfb-run"] * windowed, argv[0])
    return run(["xvfb-run", "-a"] * windowed + argv, env, timeout=180)


def record(folder, argv, env, options=EVERYTHING, windowed=False):
    need_programs(argv[0])
    path = folder / "trace.pftrace"
    done = launch([build().utrace, "record", "-o", path, *options, "--", *argv], env, windowed)
    return Trace(path, done)


def test_vkcube(tmp_path):
    env = {**validated("debian"), "VK_LOADER_DEBUG": "layer"}
    trace = record(tmp_path, ["vkcube", "--c", 60], env, options=[], windowed=True)
    assert trace.values("render_pass", "width height") == ["500 500"] * 60
    assert {found.parent for found in trace.named("render_pass")} == {"cmd_buffer"}
    assert trace.report["frames"] == 60
    assert [trace.scopes[name] for name in ("vkQueuePresentKHR", "vkAcquireNextImageKHR")] == [
        60, 60]
    assert validation_messages(trace) == set()
    assert re.search(r"(?s)vkCreateDevice layer callstack.*UTRACE_gpu.*KHRONOS_validation",
                     trace.stderr)


@pytest.mark.parametrize("stack", STACKS)
def test_vkcube_with_everything(tmp_path, stack):
    argv = ["vkcube", "--c", 5]
    trace = record(tmp_path, argv, validated(stack), windowed=True)
    assert trace.values("draw", "vertices") == ["36"] * 5
    assert validation_messages(trace) <= validation_messages(launch(argv, validated(stack), True))


def test_ffmpeg(tmp_path):
    alone = launch(FFMPEG, validated("debian"), False)
    trace = record(tmp_path, FFMPEG, validated("debian"))
    plain, traced = (re.findall(r"^0,.* (\w{32})$", done.stdout, re.M) for done in (alone, trace))
    assert len(plain) == 10 and traced == plain
    assert trace.counts["compute"] == 20
    assert [f"gblur() {found.args['shader'][:8]}" for found in trace.named("compute")] == (
        trace.values("compute", "shader_name"))
    assert validation_messages(trace) <= validation_messages(alone)


def test_glmark2_on_zink(tmp_path):
    argv = ["glmark2", "-s", "320x240", "-b", "shadow:nframes=5"]
    env = {**validated("debian"), "LIBGL_ALWAYS_SOFTWARE": "1", "GALLIUM_DRIVER": "zink"}
    trace = record(tmp_path, argv, env, windowed=True)
    assert "zink" in trace.stdout
    assert trace.counts["render_pass"] >= 10
    assert sum(count for name, count in trace.counts.items() if name.startswith("draw")) >= 10
    assert (trace.report["dropped"], trace.report["unmatched"]) == (0, 0)
    assert validation_messages(trace) <= validation_messages(launch(argv, env, True))


@pytest.mark.parametrize("stack", STACKS)
def test_vulkaninfo(tmp_path, stack):
    need_programs("vulkaninfo")
    env = {**vulkan_env(stack), **build().layer_env, "UTRACE_PFTRACE": tmp_path / "trace.pftrace"}
    done = run(["vulkaninfo"], env)
    assert "VK_LAYER_UTRACE_gpu" in done.stdout and "llvmpipe" in done.stdout
    assert "utrace:" not in done.stderr


@pytest.mark.parametrize("stack", [*STACKS, "swiftshader"])
def test_our_example_keeps_its_pixels(tmp_path, stack):
    argv = [build().make("examples/vulkan_demo") / "vulkan-demo", "--frames", 2]
    trace = record(tmp_path, argv, validated(stack))
    assert "checksum" in trace.stdout and trace.stdout == run(argv, vulkan_env(stack)).stdout
    assert trace.counts["render_pass"] == 6

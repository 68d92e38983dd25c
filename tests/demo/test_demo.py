"""The example that scripts/demo records."""
import functools
import json
import re

import pytest

from support import ROOT, assert_healthy, build, run, sql, validated, vulkan_env

STACKS = ["debian", "new", "swiftshader"]
PASSES = ["particles", "shadows", "scene", "post-processing"]
FRAMES = 3


def demo(*options, frames=FRAMES):
    return [build().make("examples/vulkan_demo") / "vulkan-demo", "--frames", frames, *options]


def checksum(argv, env):
    """Validation messages go to standard output too, so the line must be all of it."""
    output = run(argv, env).stdout
    line = re.fullmatch(r"\d+ frames on .*, checksum (\w{16})\n", output)
    assert line, output
    return line[1]


@functools.cache
def plain_checksum(stack):
    return checksum(demo(), vulkan_env(stack))


@pytest.mark.parametrize("stack", STACKS)
def test_is_valid_vulkan(stack):
    assert checksum(demo(), validated(stack)) == plain_checksum(stack)
    loader_log = run(demo(frames=1), {**validated(stack), "VK_LOADER_DEBUG": "layer"}).stderr
    assert re.search(r"Inserted device layer .?VK_LAYER_KHRONOS_validation", loader_log)


def test_checksum_covers_every_frame():
    sums = {checksum(demo(frames=count), vulkan_env()) for count in (1, 2)}
    assert len({*sums, plain_checksum("debian"), "0" * 16}) == 4


@pytest.mark.parametrize("name", PASSES)
def test_a_slow_pass_gives_the_same_pixels(name):
    slow = demo("--slow", name, "--percent", "125")
    assert checksum(slow, validated("debian")) == plain_checksum("debian")


@pytest.mark.parametrize("options", [["--slow", "sky"], ["--frames", "0"], ["--frames=3x"], ["x"]])
def test_wrong_usage(options):
    done = run(demo(*options), check=False)
    assert (done.returncode, done.stdout) == (2, "")
    assert "Usage: vulkan-demo" in done.stderr


def test_says_when_there_is_no_driver(tmp_path):
    done = run(demo(), {"VK_ICD_FILENAMES": tmp_path / "none.json"}, check=False)
    assert done.returncode == 1
    assert "No Vulkan driver was found" in done.stderr


@pytest.mark.parametrize("stack", STACKS)
def test_recording_shows_every_pass_and_changes_no_pixel(stack, tmp_path):
    trace = tmp_path / "demo.pftrace"
    record = [build().utrace, "record", "-o", trace, "--", *demo()]
    assert checksum(record, validated(stack)) == plain_checksum(stack)

    assert_healthy(trace)
    gpu, cpu, particles = sql(
        trace, "select name, count(*) as n from gpu_slice group by name",
        "select count(*) as n from slice where name = 'record scene'",
        "select value from counter join counter_track on track_id = counter_track.id "
        "where name = 'particles' order by ts")
    counts = {row["name"]: row["n"] for row in gpu}
    expected = {**dict.fromkeys([*PASSES, "cmd_buffer", "compute"], FRAMES),
                "render_pass": 3 * FRAMES}
    assert {name: counts.get(name) for name in expected} == expected
    assert cpu == [{"n": FRAMES}]
    assert [row["value"] for row in particles] == [512, 520, 529]

    report = json.loads(run([build().utrace, "report", "--json", trace]).stdout)
    assert (report["frames"], report["dropped"], report["unmatched"]) == (FRAMES, 0, 0)


def test_the_demo_script_prints_the_report(tmp_path):
    done = run([ROOT / "scripts/demo", "--frames", FRAMES],
               {**vulkan_env(), "BUILD_DIR": build().make()}, cwd=tmp_path)
    assert [name for name in PASSES if name not in done.stdout] == []
    assert "ui.perfetto.dev" in done.stdout
    assert_healthy(tmp_path / "demo.pftrace")

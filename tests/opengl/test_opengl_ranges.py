"""Each kind of range, with its arguments and names."""
import pytest

from opengl_runs import play, record, scenes
from support import build, run

TARGET = "width height samples color_formats depth_format attachments"


@pytest.mark.parametrize("profile, driver", [("core", "llvmpipe"), ("compatibility", "llvmpipe"),
                                             ("es", "llvmpipe"), ("core", "zink")])
def test_a_pass_is_a_run_of_work_on_one_framebuffer(tmp_path, profile, driver):
    trace = play(tmp_path, f"passes_{profile}", driver)
    trace.assert_complete()
    assert trace.counts == {"render_pass": 6, "copy_image_to_buffer": 1}
    assert trace.values("render_pass", f"{TARGET} draws clears pipelines shader_name") == [
        "32 16 1 RG8 NONE shadow map 1 0 1 depth",
        "96 64 1 RGBA8 DEPTH24_STENCIL8 - 3 1 2 depth, lit"] * 3
    assert trace.frames == trace.scopes["eglSwapBuffers"] == 3
    assert (trace.scopes["glCompileShader"], trace.scopes["glLinkProgram"]) == (4, 2)
    assert "GL_" not in trace.stdout


def test_attachments_are_described_as_they_change(tmp_path):
    trace = play(tmp_path, "attachments")
    trace.assert_complete()
    assert trace.values("render_pass", f"{TARGET} draws clears") == [
        "32 16 1 RGBA8 NONE color 1 0", "16 8 1 RGBA8 NONE color 1 0",
        "20 10 4 RGBA16F DEPTH24_STENCIL8 msaa 2 1", "96 64 1 RGBA8 DEPTH24_STENCIL8 - 1 0"]


@pytest.mark.parametrize("driver", ["llvmpipe", "zink"])
def test_dispatches_transfers_and_waits(tmp_path, driver):
    trace = play(tmp_path, "actions", driver)
    trace.assert_complete()
    expected = {
        "update_buffer": ("bytes", ["131072"]),
        "fill_buffer": ("bytes", ["512"]),
        "copy_buffer": ("bytes", ["256"]),
        "compute": ("groups_x groups_y groups_z local_size_x shader_name", ["3 2 1 32 integrate"]),
        "compute_indirect": ("local_size_x shader_name", ["32 integrate"]),
        "copy_buffer_to_image": ("width height texels format", ["8 4 32 RGBA"]),
        "generate_mipmap": ("width height format", ["32 16 RGBA8"]),
        "copy_image": ("width height", ["4 2"]),
        "blit": ("src_width src_height dst_width dst_height filter", ["32 16 64 32 LINEAR"]),
        "copy_image_to_buffer": ("width height", ["16 8", "16 16"]),
    }
    assert {name: (expected[name][0], trace.values(name, expected[name][0]))
            for name in trace.counts} == expected
    for name in ("glFinish", "glReadPixels", "glGetTexImage", "glMapBufferRange",
                 "glClientWaitSync", "glBufferSubData", "glTexSubImage2D"):
        assert trace.scopes[name] == 1, name


def test_draws_are_off_by_default(tmp_path):
    assert play(tmp_path, "draws").values("render_pass", "draws") == ["5"]
    trace = record(tmp_path, [scenes("default"), "draws"], "--tracepoints", "+draw,-fill_buffer")
    trace.assert_complete()
    assert trace.counts == {"render_pass": 1, "draw": 2, "draw_indexed": 1, "draw_multi": 1}
    assert trace.values("draw", "mode vertices instances shader_name") == [
        "TRIANGLES 3 1 flat", "TRIANGLE_STRIP 4 2 flat"]
    assert trace.values("draw_indexed", "mode indices") == ["POINTS 5"]


@pytest.mark.parametrize("driver", ["llvmpipe", "zink"])
def test_groups_and_scopes_nest_with_passes(tmp_path, driver):
    trace = play(tmp_path, "groups", driver)
    trace.assert_complete()
    assert sorted(" > ".join(each["path"]) for each in trace.hotspots().values()) == [
        "post > (unnamed label) > render_pass", "render_pass", "render_pass",
        "render_pass > object 0", "render_pass > object 1", "render_pass > overlay",
        "shadows > render_pass"]
    assert trace.values("render_pass", "draws") == ["0", "1", "4", "1"]
    assert trace.values("post", "level") == ["7"]
    assert [trace.scopes[name] for name in ("object 0", "object 1", "overlay", "post")] == [1] * 4


def test_shaders_are_saved_under_their_programs_hash(tmp_path):
    trace = record(tmp_path, [scenes("default"), "actions"], "--shaders", tmp_path / "shaders")
    shader, = trace.values("compute", "shader")
    saved, = (tmp_path / "shaders").iterdir()
    assert saved.name == f"{int(shader, 16):016x}.comp.glsl"
    assert saved.read_text().startswith("#version 430") and "local_size_x" in saved.read_text()


def test_serialized_ranges_are_marked(tmp_path):
    trace = record(tmp_path, [scenes("default"), "passes_core"], "--serialize")
    assert trace.counts["render_pass"] == 6
    assert "serialized" in run([build().utrace, "report", trace.path]).stdout.lower()


@pytest.mark.parametrize("driver", ["llvmpipe", "zink"])
def test_four_times_the_work(tmp_path, driver):
    """The two take turns, so over many frames a busy machine slows both alike. Only sums show
    that, since short work often escapes preemption and long work seldom does. The first frame
    compiles."""
    trace = record(tmp_path, [scenes("default"), "four_times"], driver=driver)
    trace.assert_complete()
    assert trace.frames == 100
    for name, key, one, four in (("render_pass", "attachments", "1", "4"),
                                 ("compute", "groups_x", "100", "400")):
        times = {value: [] for value in trace.values(name, key)}
        for row, value in zip(trace.named(name), trace.values(name, key)):
            times[value].append(row["dur"])
        assert len(times[one]) == len(times[four]) == 100
        assert 2.5 < sum(times[four][1:]) / sum(times[one][1:]) < 6.5
        if name == "render_pass":
            assert min(times["pause"]) < 50e6  # the program sleeps this long in the pass
    assert "frame" not in trace.hotspots()

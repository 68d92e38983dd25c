"""Every way to find OpenGL is traced, and a program that uses none notices nothing."""
import shutil

import pytest

from opengl_runs import HERE, PRELOAD, plain_program, record
from support import build, need_programs, opengl_env, run

ROUTES = {
    "LINKED": ["-lGL", "-lX11", "-fno-plt"],
    "DLSYM": ["-lX11"],
    "DEFAULT": ["-lX11"],
    "GET_PROC_ADDRESS": ["-lGLX", "-lX11"],
    "EPOXY": ["-lepoxy", "-lX11"],
    "SDL": ["-lSDL2"],
    "GLFW": ["-lglfw"],
}
PIXELS = "008000\n008033\n008066\n008099\n0080cc\n"
SHARED = ["-shared", "-fPIC"]


def assert_traced(trace, passes, frames=5):
    trace.assert_complete()
    assert trace.values("render_pass", "width height") == ["80 60"] * passes
    assert (trace.frames, trace.counts["copy_image_to_buffer"]) == (frames, 5)


@pytest.mark.parametrize("route", ROUTES)
def test_however_a_program_finds_its_functions(tmp_path, route):
    program = plain_program(tmp_path, "routes.c", f"-DWITH_{route}", *ROUTES[route])
    trace = record(tmp_path, [program], windowed=True)
    # GLFW clears and swaps a new window itself.
    assert_traced(trace, 10 if route == "SDL" else 11, 6 if route == "GLFW" else 5)
    assert trace.stdout == PIXELS


def test_plug_ins_keep_their_own_implementations(tmp_path):
    driver = plain_program(tmp_path, "bystander.c", "-DAS_OTHER_DRIVER", *SHARED, name="driver.so")
    other = plain_program(tmp_path, "bystander.c", "-DAS_OTHER_GL", *SHARED, driver,
                          name="other.so")
    ours = plain_program(tmp_path, "routes.c", *SHARED, "-lGL", "-lX11", name="ours.so")
    trace = record(tmp_path, [plain_program(tmp_path, "host.c"), other, ours, other], windowed=True)
    assert_traced(trace, 11)
    assert trace.stdout == "the other glClear got 7\n".join(["", PIXELS, ""])


@pytest.mark.parametrize("is_plug_in", [False, True])
def test_a_library_may_name_its_variables_after_commands(tmp_path, is_plug_in):
    first, second = (plain_program(tmp_path, "own_variables.c", *SHARED, "-lEGL", "-Wl,-z,now",
                                   name=name) for name in ("first.so", "second.so"))
    if is_plug_in:
        command = [plain_program(tmp_path, "host.c"), first, second]
    else:
        command = [tmp_path / "linked"]
        run(["cc", first, "-o", *command])
    trace = record(tmp_path, command)
    trace.assert_complete()
    runs = 1 + is_plug_in
    assert trace.stdout == "0000ff\n" * runs
    assert trace.values("render_pass", "width height clears") == ["80 60 2"] * runs


@pytest.mark.parametrize("flags", [[], ["-fsanitize=address"], ["-fsanitize=thread"]])
def test_a_program_without_opengl_sees_no_difference(tmp_path, flags):
    wraps_a64l = plain_program(tmp_path, "bystander.c", "-DAS_NEXT", *SHARED, name="next.so")
    program = plain_program(tmp_path, "bystander.c", *flags, wraps_a64l)
    recorded = run([build().utrace, "record", "-o", tmp_path / "trace", "--", "sh", "-c", program])
    assert sorted(recorded.stdout.splitlines()) == sorted(run([program]).stdout.splitlines())
    assert "glClear 0 1" in recorded.stdout and "utrace" not in recorded.stdout
    assert flags or "a64l 42" in recorded.stdout


@pytest.mark.parametrize("order", [1, -1])
def test_another_library_may_wrap_dlsym(tmp_path, order):
    wrapper = plain_program(tmp_path, "bystander.c", "-DAS_WRAPPER", *SHARED, name="wrapper.so")
    program = plain_program(tmp_path, "bystander.c")
    both = ":".join([str(wrapper), str(build().make("opengl") / PRELOAD)][::order])
    first_line = run([program], {"LD_PRELOAD": both}).stdout.splitlines()[0]
    assert first_line == run([program], {"LD_PRELOAD": wrapper}).stdout.splitlines()[0]
    assert first_line.endswith("wrapper 1")


@pytest.mark.parametrize("variant", ["clang", "i686", "aarch64"])
def test_rtld_next_starts_at_the_caller_in_every_build(tmp_path, variant):
    of = build(variant)
    flags = [flag for flag in of.variant.flags if flag != "-Werror"]
    wraps_a64l = plain_program(tmp_path, "bystander.c", "-DAS_NEXT", *SHARED, name="next.so",
                               cc=of.variant.cc)
    program = plain_program(tmp_path, "bystander.c", *flags, wraps_a64l, cc=of.variant.cc)
    preload = f"LD_PRELOAD={of.make('opengl/' + PRELOAD)}"
    start = [*of.variant.runner, "-E", preload] if of.variant.runner else ["env", preload]
    done = run([*start, program])
    assert done.stdout.startswith("a64l 42") and done.stderr == ""


def test_32_and_64_bit_programs_in_one_recording(tmp_path):
    prefix, small = tmp_path / "prefix", build("i686")
    shutil.copytree(build().prefix, prefix, symlinks=True)
    shutil.copytree(small.prefix / "lib", prefix / "lib32", symlinks=True)
    for link in (small.prefix / "share/utrace/opengl").glob(f"*/{PRELOAD}"):
        moved = prefix / link.relative_to(small.prefix)
        moved.parent.mkdir()
        moved.symlink_to(str(link.readlink()).replace("/lib/", "/lib32/"))

    commands = []
    for name, cc, flags in (("32", small.variant.cc, small.variant.flags[1:]), ("64", "cc", [])):
        (tmp_path / name).mkdir()
        plain_program(tmp_path / name, "fake_driver.c", *SHARED, name="libEGL.so.1", cc=cc)
        program = plain_program(tmp_path / name, "on_fake_driver.c", *flags, cc=cc)
        commands.append(f"LD_LIBRARY_PATH={tmp_path / name} {program}")
    trace = record(tmp_path, ["sh", "-c", ";".join(commands)], utrace=prefix / "bin/utrace")
    trace.assert_complete()
    assert "ld.so" not in trace.stderr
    assert [row["dur"] / 1e6 for row in trace.ranges] == list(range(1, 11)) * 2


def test_our_egl_prototypes_are_those_of_khronos(tmp_path):
    prototypes = {}
    exec((HERE / "../../opengl/tables/egl.py").read_text(), prototypes)
    (tmp_path / "check.c").write_text(
        "#define EGL_EGLEXT_PROTOTYPES\n#include <EGL/egl.h>\n#include <EGL/eglext.h>\n"
        "typedef void (*ut_gl_function)(void);\n"
        + ";\n".join(prototypes["EGL_PROTOTYPES"]) + ";\n")
    run(["cc", "-fsyntax-only", tmp_path / "check.c"])


@pytest.mark.parametrize("program, driver", [("glmark2", "llvmpipe"), ("glmark2-es2", "llvmpipe"),
                                             ("glmark2", "zink")])
def test_glmark2(tmp_path, program, driver):
    need_programs(program)
    trace = record(tmp_path, [program, "-s", "160x120", "-b", "shadow:nframes=10"], driver=driver,
                   windowed=True)
    trace.assert_complete()
    assert trace.frames == 10
    assert trace.values("render_pass", "width draws")[-30:] == ["160 0", "320 1", "160 2"] * 10


def test_glmark2_validates_its_own_pixels(tmp_path):
    command = ["glmark2", "--validate", "-b", "texture", "-b", "desktop:effect=blur:windows=4"]
    untraced = run(["xvfb-run", "-a", *command], opengl_env(), timeout=300).stdout
    assert record(tmp_path, command, windowed=True).stdout == untraced
    assert "Validation: Success" in untraced

"""The interfaces of each Mesa since 24.3, and what scripts/use-in-mesa refuses."""
import gzip
import json
import sys

import pytest

from support import GENERATOR_DIR, ROOT, build, run, sql

STRICT = ["-Werror", "-Wshadow", "-Wconversion", "-Wcast-function-type", "-Wpointer-arith"]
COMPILERS = [("gcc", "c"), ("clang", "c"), ("gcc", "cpp"), ("clang", "cpp")]


@pytest.mark.parametrize("release, cc, language", [
    *((243, *compiler) for compiler in COMPILERS), (250, "gcc", "c"), (261, "gcc", "c"),
    (261, "gcc", "cpp"), (999, "clang", "c"), (999, "gcc", "cpp")])
def test_callbacks_and_macros_of_each_release(tmp_path, release, cc, language):
    program = build().compile(f"tests/mesa/releases.{language}", cc=cc,
                              flags=[*STRICT, f"-DMESA={release}"])
    trace = tmp_path / "trace.pftrace"
    done = run([program], {"MESA_GPU_TRACES": "print", "UTRACE_PFTRACE": trace})
    assert done.stderr == ""
    # Only on the development branch does a batch with no events make a frame.
    assert done.stdout.splitlines()[1:] == [
        "0000000000001007        +0: blit", "ELAPSED: 0 ns", "END OF FRAME 0",
        *["END OF FRAME 1"] * (release == 999)]
    if cc == "gcc" and (release, language) in [(243, "c"), (243, "cpp"), (261, "c"), (999, "cpp")]:
        links, = sql(trace, "select a.name as a, b.name as b, b.dur from flow join slice a on "
                            "a.id = slice_out join slice b on b.id = slice_in order by a.ts")
        assert [(link["a"], link["b"]) for link in links] == [("present", "commit"),
                                                              ("commit", "shown")]
        assert links[1]["dur"] == 700


@pytest.mark.parametrize("cc, language", COMPILERS)
@pytest.mark.parametrize("mistake", ["-DRECORD_RESULT=int", "-DOFFSET_TYPE=uint32_t"])
def test_a_wrong_signature_is_still_an_error(cc, language, mistake):
    done = run([cc, "-fsyntax-only", "-Werror", "-D_GNU_SOURCE", "-DMESA=250", mistake,
                f"-I{ROOT / 'include'}", f"-I{ROOT / 'include/mesa'}",
                ROOT / f"tests/mesa/releases.{language}"], check=False)
    assert done.returncode != 0
    assert ("u_trace_record_ts" if "RECORD" in mistake else "u_trace_read_ts") in done.stderr


def test_null_callbacks_print_frames_and_a_reset_closes_the_files(tmp_path):
    program = build().compile("tests/mesa/releases.c", cc="clang", flags=[*STRICT, "-DMESA=999"])
    done = run([program, "print", "text-%i", "print_json", "json", "print", "again-%i.gz"],
               cwd=tmp_path)
    assert done.stdout + done.stderr == ""
    assert (tmp_path / "text-0").read_text() == "END OF FRAME 0\nEND OF FRAME 1\n"
    assert json.loads((tmp_path / "json").read_text()) == [{"frame": 0, "batches": []},
                                                           {"frame": 1, "batches": []}]
    assert gzip.decompress((tmp_path / "again-0.gz").read_bytes()).count(b"END OF FRAME") == 2


def generate(folder, before="", code=""):
    run([sys.executable, "-B", "-c", f"""
from u_trace import TRACEPOINTS, Tracepoint, TracepointArg, utrace_generate
Tracepoint("draw", [TracepointArg("int", "mode", "%s", to_prim_type="name_of({{}})")])
{before}
utrace_generate("out.c", "out.h", "void *pctx", additional_code={code!r})
"""], {"PYTHONPATH": GENERATOR_DIR}, cwd=folder)
    return (folder / "out.h").read_text(), (folder / "out.c").read_text()


def test_a_definition_file_can_switch_printing_off(tmp_path):
    assert "name_of" in generate(tmp_path)[1]
    assert "name_of" not in generate(
        tmp_path, 'TRACEPOINTS["draw"].can_generate_print = lambda: False')[1]


@pytest.mark.parametrize("code, in_header", [
    ("#define DRAW(x) \\\n    do { int y = x; trace_draw(y); } while (0)", True),
    ("static ALWAYS_INLINE void draw(struct u_trace *ut) { int x = 1; if (x) { x = 2; } }", True),
    ("enum mode { FAST = 1 }; const char *name_of(int); static const int most = 3;", True),
    ("static const char *name_of(int mode) { return \"inline\"; }", False),
    ("static inline const char *name_of(int mode) { return from_a_source_header(mode); }", False),
    ("int draws = 0;", False),
    ("static int draws;", False),
])
def test_additional_code_ends_the_header_where_a_header_can_hold_it(tmp_path, code, in_header):
    header, source = generate(tmp_path, code=code)
    assert (code in header, code in source) == (in_header, not in_header)
    if in_header:
        assert header.index(code) > header.index("trace_draw(")


def write_tree(folder, version, util_meson):
    """The least that the script takes for a Mesa tree. Returns the text of each file."""
    files = {"VERSION": f"{version}\n", "include/meson.build": "",
             "meson.build": "project('mesa', 'c', 'cpp')\nsubdir('include')\nsubdir('src/util')\n",
             "src/util/meson.build": util_meson, "src/util/perf/u_trace.h": "original"}
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return files


def test_meson_finds_the_generator_in_a_folder_with_a_space(tmp_path):
    prefix, tree = tmp_path / "my prefix", tmp_path / "my mesa"
    prefix.symlink_to(build().prefix)
    module = (prefix / "lib/pkgconfig/utrace.pc").read_text()
    (tmp_path / "utrace.pc").write_text(
        module.replace(str(build().prefix), str(prefix).replace(" ", "\\ ")))
    write_tree(tree, "26.1.6", "deps_for_libmesa_util = []\nu_trace_py = files('perf/u_trace.py')\n"
                               "message(utrace_generator_dir)\n")
    env = {"PKG_CONFIG_PATH": tmp_path}
    run([ROOT / "scripts/use-in-mesa", tree], env)
    done = run(["meson", "setup", tmp_path / "build", tree], env, 300)
    assert f"Message: {prefix}/share/utrace/generator\n" in done.stdout


def test_the_forwarding_header_keeps_what_drivers_rely_on(tmp_path):
    write_tree(tmp_path, "26.1.6", "u_trace_py = files('perf/u_trace.py')\n")
    header = tmp_path / "src/util/perf/u_trace.h"
    header.write_text('#include "util/u_dynarray.h"\n#include "util/perf/private.h"\n'
                      "typedef void (*u_trace_record_ts)(void);\n")
    for _ in range(2):
        run([ROOT / "scripts/use-in-mesa", tmp_path],
            {"PKG_CONFIG_PATH": build().prefix / "lib/pkgconfig"})
        assert header.read_text().splitlines()[1:] == [
            "#define U_TRACE_MESA_RECORD_TS_VOID", '#include "util/u_dynarray.h"',
            "#include <utrace/mesa/util/perf/u_trace.h>"]


def test_meson_finds_a_generator_whose_folder_is_a_link(tmp_path):
    tree, link = tmp_path / "mesa", tmp_path / "generator"
    link.symlink_to(build().prefix / "share/utrace/generator")
    module = (build().prefix / "lib/pkgconfig/utrace.pc").read_text()
    (tmp_path / "utrace.pc").write_text(
        module.replace("${prefix}/share/utrace/generator", str(link)))
    write_tree(tree, "26.1.6", "deps_for_libmesa_util = []\nu_trace_py = files('perf/u_trace.py')\n"
                               "message('files:', u_trace_py.length())\n")
    env = {"PKG_CONFIG_PATH": tmp_path}
    run([ROOT / "scripts/use-in-mesa", tree], env)
    done = run(["meson", "setup", tmp_path / "build", tree], env, 300)
    assert f"Message: files: {len(list(GENERATOR_DIR.rglob('*.py')))}\n" in done.stdout


def refusal(tree, *options, utrace=True):
    env = ({"PKG_CONFIG_PATH": build().prefix / "lib/pkgconfig"} if utrace
           else {"PKG_CONFIG_LIBDIR": tree})
    done = run([ROOT / "scripts/use-in-mesa", *options, tree], env, check=False)
    assert done.returncode == 1 and done.stdout == ""
    return done.stderr


@pytest.mark.parametrize("version, options, utrace, message", [
    ("22.3.6", [], True, "Mesa 22.3.6 is not supported: this script knows Mesa 24.3, 25.0, "),
    ("25.9.0", [], True, "Mesa 25.9.0 is not supported"),
    ("27.0.0-devel", [], True, "Mesa 27.0.0-devel is not supported"),
    ("27.0.0", ["--force"], True, "Mesa 27.0.0 has a layout that this script doesn't know: "
                                  "src/util/meson.build should have the line"),
    ("25.0.7", [], False, "pkg-config finds no utrace"),
])
def test_the_script_refuses_and_changes_nothing(tmp_path, version, options, utrace, message):
    files = write_tree(tmp_path, version, "")
    assert message in refusal(tmp_path, *options, utrace=utrace)
    assert {str(file.relative_to(tmp_path)): file.read_text()
            for file in tmp_path.rglob("*") if file.is_file()} == files


def test_the_script_names_a_folder_that_is_no_mesa(tmp_path):
    assert f"{tmp_path} is not a Mesa source tree" in refusal(tmp_path)

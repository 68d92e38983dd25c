"""The macros of <utrace/cpu.h>, and Mesa's names for them."""
import json
import os
import re

import pytest

from support import ROOT, build, need_programs, run, sql
from support.scopes import MODES, column, counts, slices, traced

STRICT = ["-O2", "-Werror", "-Wpedantic", "-Wshadow", "-Wformat-security", "-Wconversion"]
COMPILERS = [(cc, source) for cc in ("gcc", "clang") for source in ("macros.c", "macros.cpp")]


def check_every_macro(trace, said):
    assert (said["evaluated"], said["conditions"], said["enabled"]) == (1, 5, 1)
    assert slices(trace) == dict.fromkeys([
        ("scopes", 0), ("100% literal", 1), ("argument 1", 2), ("first", 3), ("second", 3),
        ("sometimes", 0), ("produce", 0), ("consume", 0), ("submit", 0), ("explicit", 0),
        ("instant", 1), ("scanout", 0)], 1)
    flows, counters, (scanout,), (span,) = sql(
        trace,
        "select a.name || '>' || b.name as link from flow join slice a on a.id = slice_out "
        "join slice b on b.id = slice_in order by 1",
        "select name, value from counter join process_counter_track t on t.id = track_id "
        "order by ts",
        "select ts, dur, t.name from slice s join process_track t on t.id = track_id "
        "where s.name = 'scanout'",
        "select min(ts) as first, max(ts + dur) as last from slice where name != 'scanout'")
    assert [flow["link"] for flow in flows] == ["consume>scanout", "produce>consume"]
    assert [tuple(row.values()) for row in counters] == [
        ("heap 0", 0.5), ("heap 1", 1.5), ("heap 0", 2.5)]
    assert (scanout["name"], scanout["dur"]) == ("display", 5000)
    assert said["before"] - 10_000 < scanout["ts"] - 10**9 < span["first"] + 10_000
    assert said["before"] - 10_000 < span["first"] < span["last"] < said["after"] + 10_000
    assert column(trace, "select extract_arg(arg_set_id, 'debug.submission_id') from slice "
                         "where name = 'submit'") == [42]
    assert column(trace, "select count(*) from slice where category = 'utrace.frame'") == [3]


@pytest.mark.parametrize("cc,source", COMPILERS)
@pytest.mark.parametrize("mode", MODES)
def test_every_macro_in_c_and_cpp(tmp_path, mode, cc, source):
    program = build().compile(f"tests/cpu/{source}", flags=STRICT, cc=cc)
    trace = tmp_path / "t.pftrace"
    check_every_macro(trace, json.loads(run(*traced(mode, trace, [program])).stdout))


def test_every_macro_in_the_flight_recorder(tmp_path):
    program, trace = build().compile("tests/cpu/macros.c"), tmp_path / "t.pftrace"
    done = run([build().utrace, "record", "--last", "60", "-o", trace, "--", program])
    check_every_macro(trace, json.loads(done.stdout))


def test_every_macro_without_a_usable_counter(tmp_path):
    """A private mount hides the kernel's choice of clock, which leaves clock_gettime()."""
    if os.geteuid() != 0:
        pytest.skip("needs root, for a mount namespace")
    program, trace = build().compile("tests/cpu/macros.c"), tmp_path / "t.pftrace"
    hide = 'mount -t tmpfs none /sys/devices/system/clocksource && exec "$0"'
    for mode in MODES:
        done = run(*traced(mode, trace, ["unshare", "-m", "sh", "-c", hide, program]))
        check_every_macro(trace, json.loads(done.stdout))


def test_off_evaluates_conditions_but_no_argument():
    said = json.loads(run([build().compile("tests/cpu/macros.c")]).stdout)
    assert (said["evaluated"], said["conditions"], said["enabled"]) == (0, 5, 0)


@pytest.mark.parametrize("cc,source", COMPILERS)
def test_one_define_compiles_it_to_nothing(tmp_path, cc, source):
    program = tmp_path / "disabled"
    run([cc, *STRICT, "-O0", "-Wall", "-Wextra", "-DU_TRACE_DISABLE", f"-I{ROOT}/include",
         ROOT / "tests/cpu" / source, "-o", program])
    said = json.loads(run([program], {"UTRACE_PFTRACE": tmp_path / "t"}).stdout)
    assert (said["evaluated"], said["conditions"], said["enabled"]) == (0, 0, 0)
    assert b"100%% literal" not in program.read_bytes()
    assert list(tmp_path.iterdir()) == [program]


@pytest.mark.parametrize("cc", ["gcc", "clang"])
def test_a_true_condition_costs_no_instruction(cc):
    def assembly(scope):
        source = f'#include <utrace/cpu.h>\nvoid work(void);\nvoid f(void) {{ {scope}; work(); }}'
        return run([cc, "-O2", "-S", "-o-", "-xc", "-", f"-I{ROOT}/include"], input=source).stdout

    assert assembly('U_TRACE_SCOPE_IF(1 + 1 == 2, "a")') == assembly('U_TRACE_SCOPE("a")')


@pytest.mark.parametrize("variant", ["default", "asan", "i686"])
def test_formats_give_what_printf_gives(tmp_path, variant):
    trace = tmp_path / "t.pftrace"
    run(*traced("recorder", trace, [build(variant).compile("tests/cpu/scopes.c"), "formats"]))
    assert column(trace, "select name from slice order by depth") == [
        "before| 1.50|0xff|4|z|-5", "abc|ab|7   |(null)", "unusual format 2.0 wide", "variable 9",
        "x" * 4095, "x" * 4095, '"quoted" \ufffd\n']
    assert {"%s|%5.2f|%#lx|%zu|%c|%lld", "variable %d"} < counts(trace).keys()


def gpuvis_markers(folder, argv, env=None):
    """The name and depth of each pair of markers that `argv` writes to real tracefs."""
    if os.geteuid() != 0:
        pytest.skip("needs root, to mount tracefs")
    need_programs("unshare")
    # An instance of our own stands in for the system's buffer, in a private namespace.
    script = """
        mkdir fs && mount -t tracefs none fs && mkdir "fs/instances/$0" || exit
        mount --bind "fs/instances/$0" /sys/kernel/tracing && "$@" && cat /sys/kernel/tracing/trace
        status=$?
        umount /sys/kernel/tracing; rmdir "fs/instances/$0"; exit $status"""
    done = run(["unshare", "-m", "sh", "-c", script, f"utrace-test-{os.getpid()}", *argv], env,
               cwd=folder)

    stack, seen = [], []
    for name, kind, context in re.findall(r"write: (.*) \((begin|end)_ctx=(\d+)\)", done.stdout):
        if kind == "begin":
            assert context not in stack
            seen.append((name, len(stack)))
            stack.append(context)
        else:
            assert (name, context) == ("", stack.pop())
    assert not stack
    return seen


@pytest.mark.parametrize("words,expected", [
    (None, [("utrace:alone", 0)]),
    ("gpuvis", [("utrace:alone", 0), ("utrace:outer", 1), ("utrace:inner", 2)])])
def test_direct_gpuvis_calls_need_no_init_and_turn_nothing_else_on(tmp_path, words, expected):
    argv = [build().compile("tests/cpu/scopes.c"), "gpuvis_alone"]
    assert gpuvis_markers(tmp_path, argv, {"UTRACE": words}) == expected


@pytest.mark.parametrize("cc,language", [("gcc", "c"), ("clang", "c"), ("gcc", "cpp"),
                                         ("clang", "cpp")])
def test_mesas_names_with_gpuvis_and_a_file_at_once(tmp_path, cc, language):
    program = build().compile(f"tests/cpu/mesa_names.{language}", flags=STRICT, cc=cc)
    trace = tmp_path / "t.pftrace"
    seen = gpuvis_markers(tmp_path, [program], {
        "UTRACE_PFTRACE": trace, "PERFETTO_PRODUCER_SOCK_NAME": tmp_path / "none"})
    scopes = [("main", 0), ("image 2", 1), ("acquire", 2), ("present", 3), ("wait_for_image", 1),
              ("explicit", 1)]
    assert seen == [(f"mesa:{name}", depth) for name, depth in [*scopes, ("gpuvis alone", 1)]]
    assert slices(trace) == dict.fromkeys([*scopes, ("shown", 0)], 1)
    assert column(trace, "select value from counter order by ts") == [1, 2]


@pytest.mark.parametrize("compiler", [
    "gcc -xc -std=c11", "clang -xc -std=c11", "g++ -xc++ -std=c++11 -Wold-style-cast",
    "clang++ -xc++ -std=c++20 -Wold-style-cast", "gcc -xc -std=c11 -DU_TRACE_DISABLE",
    "gcc -xc -std=c11 -masm=intel"])
def test_the_headers_are_silent_in_strict_code_and_inline_functions(compiler, tmp_path):
    need_programs(compiler.split()[0])
    headers = sorted((ROOT / "include/utrace").glob("*.h"))
    source = "".join(f'#include "{header}"\n' for header in headers if "inline" not in header.name)
    source += """
        inline int twice(int n)
        {
            U_TRACE_FUNC();
            U_TRACE_SCOPE("inner %d", n);
            U_TRACE_SCOPE_WITH((U_TRACE_ROLE(COMPILE), U_TRACE_INT("n", n)), "typed");
            U_TRACE_COUNTER("n", n);
            U_TRACE_BEGIN("explicit");
            U_TRACE_END();
            return 2 * n;
        }
        int use(int n);
        int use(int n) { U_TRACE_FUNC(); return twice(n); }\n"""
    done = run([*compiler.split(), *STRICT, "-Wall", "-Wextra", f"-I{ROOT}/include", "-c", "-",
                "-o", tmp_path / "object.o"], input=source)
    assert done.stderr == ""

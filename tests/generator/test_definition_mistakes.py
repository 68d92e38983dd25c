"""A mistake in a definition file is named with its place, and changes no output."""
import sys

import pytest
from support import GENERATOR_DIR, run

PRELUDE = "from u_trace import *; Arg = TracepointArg\n"
GENERATE = "utrace_generate('out.c', 'out.h', 'void *p')"
WITH_TOGGLES = "utrace_generate('out.c', 'out.h', 'void *p', 'xx', {})"


def generate(folder, text, **env):
    (folder / "defs.py").write_bytes(text if isinstance(text, bytes) else text.encode())
    return run([sys.executable, "-B", "defs.py"], cwd=folder, check=False,
               env={"PYTHONPATH": str(GENERATOR_DIR), **env})


def toggled(count):
    return f"for i in range({count}): Tracepoint(f'tp{{i}}', toggle_name=f't{{i}}')"


@pytest.mark.parametrize("lines, line, message", [
    (["Tracepoint('a')", "Tracepoint('a')"], 3, "tracepoint 'a': duplicate name; it is already"),
    (["Tracepoint('a-b')"], 2, "tracepoint 'a-b': invalid name"),
    (["Tracepoint('größe')"], 2, "tracepoint 'größe': invalid name"),
    (["Tracepoint('3d')"], 2, "tracepoint '3d': invalid name"),
    (["Tracepoint('a')", "Tracepoint('a_is_on')"], 3, "tracepoint 'a_is_on': invalid name"),
    (["Tracepoint('a', tp_marker='f')"], 2,
     "tracepoint 'a': unknown keyword 'tp_marker'; did you mean 'tp_markers'?"),
    (["x = Arg('int', 'x', cformat='%d')", "Tracepoint('a', [x])"], 2,
     "tracepoint 'a': argument 'x': unknown keyword 'cformat'; did you mean 'c_format'?"),
    (["Tracepoint('a', [Arg('str', 's', '%s')])"], 2,
     "tracepoint 'a': argument 's': a string needs a length"),
    (["Tracepoint('a', [Arg('int', 'x'), Arg('int', 'x')])"], 2,
     "tracepoint 'a': duplicate parameter 'x'"),
    (["Tracepoint('a', [Arg('int', 'cs')])"], 2, "tracepoint 'a': duplicate parameter 'cs'"),
    (["Tracepoint('a', [Arg('int', 'x', '%d')], tp_struct=[Arg('int', '1', name='x')])"], 2,
     "tracepoint 'a': duplicate field 'x'"),
    (["Tracepoint('a', [Arg('int', 'default')])"], 2,
     "tracepoint 'a': argument 'default': invalid name"),
    (["Tracepoint('a', tp_struct=[Arg('int', 'p->x')])"], 2,
     "tracepoint 'a': argument 'p->x': invalid name"),
    (["Tracepoint('a', [Arg('int', 'x', '%d', to_prim_type='(struct s){ {} }')])"], 2,
     "tracepoint 'a': argument 'x': to_prim_type takes"),
    (["Tracepoint('a', [Arg('str', 's', length_arg='4', is_indirect=True)])"], 2,
     "tracepoint 'a': argument 's': only an entry of args"),
    (["Tracepoint('a', [Arg('int', 'entry', is_indirect=True)])"], 2,
     "tracepoint 'a': argument 'entry': invalid name"),
    (["blob = TracepointArgBlob('struct b', 'b', '%s', 'f({})', 'size_of(b)')",
      "Tracepoint('a', [blob, Arg('str', 's', '%s', length_arg='strlen(s)')])"], 3,
     "tracepoint 'a': a blob of variable size must be its only field of variable size"),
    (["Tracepoint('a', role='lable')"], 2,
     "tracepoint 'a': unknown role 'lable'; did you mean 'label'?"),
    (["Tracepoint('a', [Arg('int', 'x', '%d', unit='byte')])"], 2,
     "tracepoint 'a': argument 'x': unknown unit 'byte'; did you mean 'bytes'?"),
    (["Tracepoint('a', [Arg('int', 'x', '%d KiB', unit='bytes')])"], 2,
     "tracepoint 'a': argument 'x': a unit needs a c_format that prints one number"),
    (["Tracepoint('a', [['int']])"], 2, "tracepoint 'a': args must be a list"),
    (["Tracepoint('a', [['int', 'x y']])"], 2, "tracepoint 'a': argument 'x y': invalid name"),
    (["Tracepoint('a', Arg('int', 'x'))"], 2, "tracepoint 'a': args must be a list"),
    (["Tracepoint('a', tp_flags='WAIT')"], 2, "tracepoint 'a': tp_flags must be a list"),
    (["Tracepoint('a', tp_type='begin')"], 2, "tracepoint 'a': unknown tp_type 'begin'"),
    (["Tracepoint('a')", WITH_TOGGLES.format([])], 2, "tracepoint 'a': missing toggle"),
    (["Tracepoint('a', toggle_name='all')", WITH_TOGGLES.format([])], 2,
     "tracepoint 'a': invalid toggle_name 'all'"),
    (["Tracepoint('a', toggle_name='draw')", WITH_TOGGLES.format(["drow"])], 3,
     "trace_toggle_defaults: unknown toggle 'drow'; did you mean 'draw'?"),
    ([toggled(65), WITH_TOGGLES.format([])], 2, "tracepoint 'tp64': toggle 't64' is the 65th"),
    (["utrace_generate('out.c', 'out.h', 'void *p', toggles=[])"], 2,
     "utrace_generate: unknown keyword 'toggles'"),
    (["utrace_generate('out.c', 'missing/out.h', 'void *p')"], 2,
     "cannot write missing/out.h: No such file"),
])
def test_mistake(tmp_path, lines, line, message):
    earlier = {"out.c": "earlier source", "out.h": "earlier header"}
    for name, text in earlier.items():
        (tmp_path / name).write_text(text)
    done = generate(tmp_path, PRELUDE + "\n".join([*lines, GENERATE]))
    assert done.returncode == 1
    assert done.stderr.startswith(f"{tmp_path}/defs.py:{line}: error: {message}")
    assert {file.name: file.read_text() for file in tmp_path.glob("out*")} == earlier


def test_mistake_inside_a_helper_names_the_call(tmp_path):
    done = generate(tmp_path,
                    f"{PRELUDE}def tp(name): Tracepoint(name)\ntp('a')\ntp('b c')\n{GENERATE}")
    assert done.stderr.splitlines()[1:] == [f"{tmp_path}/defs.py:4: note: called from here"]


def test_64_toggles_are_allowed(tmp_path):
    generate(tmp_path, f"{PRELUDE}{toggled(64)}\n{WITH_TOGGLES.format(['t63', 't63'])}")
    assert "#define XX_T63 (UINT64_C(1) << 63)" in (tmp_path / "out.h").read_text()


def test_file_as_windows_saves_it_gives_the_same_output(tmp_path):
    text = f"{PRELUDE}# © Zoë 渡辺\nTracepoint('a', [Arg('int', 'x', '%d µs')])\n{GENERATE}\n"
    generate(tmp_path, text)
    clean = (tmp_path / "out.c").read_bytes()
    (tmp_path / "out.c").unlink()
    generate(tmp_path, text.replace("\n", "\r\n").encode("utf-8-sig"), LC_ALL="C", PYTHONUTF8="0")
    assert (tmp_path / "out.c").read_bytes() == clean
    assert "%d µs".encode() in clean


def test_source_and_header_may_come_from_separate_runs(tmp_path):
    outputs = []
    for calls in ([GENERATE], [GENERATE.replace(name, "None") for name in ("'out.c'", "'out.h'")]):
        for call in calls:
            generate(tmp_path, f"{PRELUDE}Tracepoint('a')\n{call}")
        outputs.append({file.name: file.read_text() for file in tmp_path.glob("out*")})
        for name in outputs[-1]:
            (tmp_path / name).unlink()
    assert outputs[0] == outputs[1] and len(outputs[0]) == 2

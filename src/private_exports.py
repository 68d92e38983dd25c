"""Gives the interposers their own names for what they use of the shared library.

A program may hold another release of the library, as libutrace.so.0 or as a static copy that it
exports. The dynamic linker would bind an interposer's u_trace_init to that one, and its private
calls to ours. So the shared library exports each symbol a second time, as u_trace_private_NAME in a
version node that belongs to this one build, and the interposers are compiled to use only those.
"""
import argparse
import hashlib
import subprocess
from pathlib import Path

PREFIX = "u_trace_private_"


def write_if_changed(path: Path, text: str) -> None:
    """Keeps the time stamp of an unchanged file, so that what includes it is not compiled again."""
    if not path.exists() or path.read_text() != text:
        path.write_text(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nm")
    parser.add_argument("probe", type=Path, help="the library, linked with no version script")
    parser.add_argument("public_map", type=Path, help="the version script of the public symbols")
    parser.add_argument("folder", type=Path, help="where the four files go")
    arguments = parser.parse_args()

    table = subprocess.run([arguments.nm, "--dynamic", "--defined-only", "--format=posix",
                            arguments.probe], check=True, stdout=subprocess.PIPE, text=True).stdout
    symbols = [line.split()[:2] for line in table.splitlines() if line.startswith(("u_", "ut_"))]
    functions = [name for name, kind in symbols if kind == "T"]
    # A public variable may have been copied into the program, so it can have no second name.
    variables = [name for name, kind in symbols if kind != "T" and name.startswith("ut_")]
    names = functions + variables

    build = hashlib.sha256(arguments.probe.read_bytes()).hexdigest()[:16]
    node = f"UTRACE_PRIVATE_{build} {{\nglobal:\n" + "".join(f"    {PREFIX}{n};\n" for n in names)
    files = {
        "private_aliases.ld": "".join(f"{PREFIX}{name} = {name};\n" for name in names),
        "private_imports.h": "".join(
            [*(f"#pragma redefine_extname {name} {PREFIX}{name}\n" for name in functions),
             *(f"#define {name} {PREFIX}{name}\n" for name in variables)]),
        "with_private.map": arguments.public_map.read_text() + node + "};\n",
        "only_private.map": node + "local:\n    *;\n};\n",
    }
    for name, text in files.items():
        write_if_changed(arguments.folder / name, text)


if __name__ == "__main__":
    main()

"""What the installed files export and need."""
import re

import pytest

from installing import needed_libraries
from support import build, need_programs, run

LOADER_ENTRY_POINTS = {"vkNegotiateLoaderLayerInterfaceVersion", "vkGetInstanceProcAddr",
                       "vkGetDeviceProcAddr"}


def library():
    return build().prefix / "lib/libutrace.so"


def layer():
    file, = build().prefix.glob("lib/**/libVkLayer*.so")
    return file


def defined_symbols(*options):
    table = run(["nm", "--defined-only", *options]).stdout
    return set(re.findall(r"^\w+ [^A] (\S+)$", table, re.MULTILINE))


def declared_api(tmp_path):
    include = build().prefix / "include"
    source = tmp_path / "all.c"
    source.write_text("".join(f'#include "{path}"\n' for path in sorted(include.rglob("*.h"))))
    text = run(["cc", "-E", "-P", f"-I{include}", f"-I{include}/utrace/mesa", source]).stdout
    text = text.replace("@", "").replace('__attribute__((visibility("default")))', "@")
    text = re.sub(r"__attribute__\(\((?:[^()]|\([^()]*\))*\)\)", "", text)
    return set(re.findall(r"@[^;(\[]*?(\w+)\s*[;(\[]", text))


def test_the_library_has_a_soname():
    assert "Library soname: [libutrace.so.0]" in run(["readelf", "-d", library()]).stdout


def test_the_library_exports_exactly_its_api_with_versions(tmp_path):
    exported = defined_symbols("--dynamic", "--with-symbol-versions", library())
    public = {symbol for symbol in exported
              if not re.fullmatch(r"u_trace_private_\w+@@UTRACE_PRIVATE_\w+", symbol)}
    assert {"u_trace_context_init@@UTRACE_0.1", "u_trace_scope_add_args@@UTRACE_0.2"} <= public
    assert {re.sub(r"@@UTRACE_0\.[12]$", "", symbol) for symbol in public} == declared_api(tmp_path)


def test_the_layer_binds_only_to_the_library_of_its_own_build():
    imported = run(["nm", "--dynamic", "--undefined-only", "--just-symbols", layer()]).stdout
    ours = {symbol.replace("@", "@@") for symbol in re.findall(r"^ut?_\S+", imported, re.MULTILINE)}
    assert len(ours) > 20 and all("@@UTRACE_PRIVATE_" in symbol for symbol in ours)
    assert ours <= defined_symbols("--dynamic", "--with-symbol-versions", library())


def test_the_static_library_keeps_to_its_prefixes():
    names = defined_symbols("--extern-only", library().with_suffix(".a"))
    assert {name.split("_")[0] for name in names} == {"u", "ut"}


def test_every_function_can_be_unwound_without_debug_information(tmp_path):
    run(["strip", "-o", tmp_path / "stripped", library()])
    frames = run(["readelf", "--debug-dump=frames", tmp_path / "stripped"]).stdout
    unwindable = set(re.findall(r" FDE .* pc=(\w+)\.\.", frames))
    # The compiler's start-up code has no size in the symbol table, and so is left out.
    table = run(["nm", "--print-size", library()]).stdout
    functions = dict(re.findall(r"^(\w+) \w+ [tT] (\S+)$", table, re.MULTILINE))
    assert len(functions) > 300
    assert [name for address, name in functions.items() if address not in unwindable] == []


def test_they_need_only_libc_and_zlib():
    def needed(file):
        return {name for name in needed_libraries(file) if not name.startswith("ld-linux")}

    assert needed(library()) == {"libc.so.6", "libz.so.1"}
    assert needed(layer()) == {"libc.so.6", library().resolve().name}


@pytest.mark.parametrize("file", [library, layer])
def test_stays_loaded_for_its_threads(file):
    assert "NODELETE" in run(["readelf", "-d", file()]).stdout


def test_the_layer_exports_only_the_loaders_entry_points():
    exported = defined_symbols("--dynamic", layer())
    assert "vkNegotiateLoaderLayerInterfaceVersion" in exported
    assert exported <= LOADER_ENTRY_POINTS


@pytest.mark.parametrize("compiler", ["gcc -xc -std=c11", "clang -xc -std=c11",
                                      "g++ -xc++ -std=c++11", "clang++ -xc++ -std=c++20"])
def test_each_public_header_stands_alone(compiler, tmp_path):
    need_programs(compiler.split()[0])
    include = build().prefix / "include"
    for name in ("gpu", "cpu", "capture", "vulkan", "gl"):
        (tmp_path / name).write_text(f"#include <utrace/{name}.h>\n" * 2)
    done = run([*compiler.split(), "-fsyntax-only", "-Wall", "-Wextra", "-Wpedantic", "-Wshadow",
                "-Wconversion", f"-I{include}", *tmp_path.iterdir()])
    assert done.stderr == ""

"""Builds an earlier release from the project's history, and programs as its users built them."""
import dataclasses
import functools
import shutil
import sys
from pathlib import Path

import pytest

from support import ROOT, run
from support.outputs import cached
from support.paths import CACHE

LAST_RELEASE = "5e6044d"
TIMEOUT_S = 1200


@dataclasses.dataclass(frozen=True)
class Release:
    source: Path
    prefix: Path

    @property
    def utrace(self):
        return self.prefix / "bin/utrace"


@functools.cache
def last_release():
    if run(["git", "-C", ROOT, "cat-file", "-e", LAST_RELEASE], check=False).returncode != 0:
        pytest.skip(f"needs commit {LAST_RELEASE} in the project's git history")

    def make(folder):
        source, build = folder / "source", folder / "build"
        for part in (source, build):
            shutil.rmtree(part, ignore_errors=True)
        source.mkdir()
        archive = run(["git", "-C", ROOT, "archive", LAST_RELEASE], text=False).stdout
        run(["tar", "-x", "-C", source], input=archive, text=False)
        run(["meson", "setup", build, source, "--prefix", folder / "prefix", "--libdir", "lib",
             "-Dexamples=false"], timeout=TIMEOUT_S)
        run(["meson", "install", "-C", build], timeout=TIMEOUT_S)
        shutil.rmtree(build)
        return []

    folder = cached(CACHE / "releases", LAST_RELEASE, make)
    return Release(folder / "source", folder / "prefix")


@dataclasses.dataclass(frozen=True)
class Program:
    """A program in the release's own source, with paths from its root."""
    sources: tuple
    definitions: str = None
    shaders: tuple = ()
    arguments: tuple = ()
    vulkan: bool = False


VKX = "examples/common/*.c"
PROGRAMS = {
    "jobs": Program(("tests/install/consumer/main.c",), "tests/install/consumer/tracepoints.py"),
    "toy-driver": Program(("examples/driver/*.c",), "examples/driver/toy_tracepoints.py"),
    "mesa-driver": Program(("tests/conformance/driver.c",), "tests/conformance/tracepoints.py"),
    "macros": Program(("tests/cpu/macros.c",)),
    "engine": Program(("examples/engine/*.c", VKX), "examples/engine/tracepoints.py",
                      ("examples/engine/*.comp",), vulkan=True),
    "demo": Program(("examples/vulkan_demo/*.c", VKX), None, ("examples/vulkan_demo/shaders/*",),
                    ("--frames", 4), vulkan=True),
}


def compile_program(name, prefix, folder):
    """Compiles one of PROGRAMS against the installation at `prefix`. Returns the command that runs
    it for each kind of link: "shared", which finds its library by LD_LIBRARY_PATH, and "static"."""
    def files(patterns):
        return [file for pattern in patterns for file in sorted(source.glob(pattern))]

    def pkg_config(*options):
        return run(["pkg-config", *options],
                   {"PKG_CONFIG_PATH": prefix / "lib/pkgconfig"}).stdout.split()

    source, program = last_release().source, PROGRAMS[name]
    if program.definitions:
        run([sys.executable, "-B", source / program.definitions, "--out", folder,
             "-p", *pkg_config("--variable=generator_dir", "utrace")])
    for shader in files(program.shaders):
        run(["glslangValidator", "-V", shader, "--vn", shader.name.replace(".", "_"),
             "-o", folder / f"{shader.name}.h"])
    sources = files(program.sources)
    includes = [f"-I{path}" for path in {folder, *(file.parent for file in sources)}]
    run(["cc", "-c", "-O1", "-Wall", "-Wextra", "-Werror", "-D_GNU_SOURCE", *includes, *sources,
         *folder.glob("*.c"), *pkg_config("--cflags", "utrace-mesa")], cwd=folder, timeout=300)

    static = [prefix / "lib/libutrace.a" if word == "-lutrace" else word
              for word in pkg_config("--static", "--libs", "utrace")]
    links = {"shared": pkg_config("--libs", "utrace"), "static": static}
    for link, libraries in links.items():
        run(["cc", *folder.glob("*.o"), *libraries, *["-lvulkan"] * program.vulkan, "-lm",
             "-o", folder / link])
    return {link: [folder / link, *program.arguments] for link in links}

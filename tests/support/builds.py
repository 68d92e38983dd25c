"""The builds under test. Each lives in build/test/, and makes a part when it is first wanted."""
import functools
import json
import os
import shutil
from pathlib import Path

from . import compiler
from .outputs import locked
from .paths import BUILDS, ROOT
from .process import run
from .variants import VARIANTS

BUILD_TIMEOUT_S = 1200
TEST_FLAGS = ["-g", "-O1", "-Wall", "-Wextra", "-D_GNU_SOURCE", "-D_FILE_OFFSET_BITS=64"]


class Build:
    """One Meson build folder. `variant` holds its compilers and flags."""

    def __init__(self, name):
        self.variant = VARIANTS[name]()
        self.dir = BUILDS / name
        self._configure()
        self.make("src")

    def _configure(self):
        options = ["--prefix", str(self.dir / "prefix"), "--libdir", "lib", *self.variant.options]
        stamp = self.dir / "options.json"
        with locked(BUILDS / "locks" / self.dir.name):
            if stamp.exists() and json.loads(stamp.read_text()) == options:
                run(["ninja", "-C", self.dir, "build.ninja"], timeout=BUILD_TIMEOUT_S)
                return
            shutil.rmtree(self.dir, ignore_errors=True)
            run(["meson", "setup", self.dir, ROOT, *options], self.variant.env, BUILD_TIMEOUT_S)
            stamp.write_text(json.dumps(options))

    def _introspect(self, topic):
        return json.loads((self.dir / "meson-info" / f"intro-{topic}.json").read_text())

    @functools.cache
    def make(self, path="."):
        """Builds the target, or all targets in the folder, at `path`; returns its full path."""
        wanted = self.dir / path
        with locked(BUILDS / "locks" / self.dir.name):
            files = [Path(name) for target in self._introspect("targets")
                     for name in target["filename"] if target["type"] not in ("run", "alias")]
            targets = [file.relative_to(self.dir) for file in files if file.is_relative_to(wanted)]
            if targets:
                run(["ninja", "-C", self.dir, *targets], timeout=BUILD_TIMEOUT_S)
        return wanted

    @functools.cached_property
    def utrace(self):
        """The command line, with the interposers that it records through."""
        self.make("layer")
        self.make("opengl")
        self.make("opencl")
        return self.make("cli") / "utrace"

    @property
    def layer_env(self):
        """The variables that enable the layer without `utrace record`."""
        return {"VK_ADD_LAYER_PATH": str(self.make("layer")),
                "VK_INSTANCE_LAYERS": "VK_LAYER_UTRACE_gpu"}

    @functools.cached_property
    def prefix(self):
        """An installation, with its libraries in lib/."""
        self.make()
        with locked(BUILDS / "locks" / self.dir.name):
            run(["meson", "install", "-C", self.dir, "--no-rebuild", "--only-changed"])
        return self.dir / "prefix"

    def _library(self, static):
        """The library's file, and what must follow it on a link line."""
        if not static:
            return self.dir / "src/libutrace.so", [f"-Wl,-rpath,{self.dir / 'src'}"]
        wanted = ("zlib", "sysprof-capture-4")
        found = [entry for entry in self._introspect("dependencies") if entry["name"] in wanted]
        return self.dir / "src/libutrace.a", [arg for entry in found for arg in entry["link_args"]]

    def compile(self, sources, *, flags=(), libs=(), static=False, internal=False, shared=False,
                cc=None, definitions=(), shaders=(), vkx=False):
        """Returns a program, or with `shared` a shared object, linked with the library.

        `sources` are C or C++ files, absolute or from the project's root. `flags` go to the
        compiler and the linker, and `libs` ("vulkan", "-lm" or a path) to the linker. `internal`
        links statically and puts src/ and cli/ on the include path. `definitions` are generator
        files, whose output is compiled in. Each of `shaders`, NAME.STAGE, becomes a header
        NAME.STAGE.h with the array NAME_STAGE. `vkx` adds examples/common and Vulkan's loader.
        """
        cache = self.dir / "programs"
        sources = paths(sources)
        if vkx:
            sources += sorted((ROOT / "examples/common").glob("*.c"))
            libs = [*libs, "vulkan"]
        generated = [*(compiler.generate(cache, file) for file in paths(definitions)),
                     *(compiler.compile_shader(BUILDS / "glsl", file) for file in paths(shaders))]
        folders = [ROOT / "include", ROOT / "include/mesa", ROOT / "include/mesa/util/perf",
                   *([ROOT / "src", ROOT / "cli", ROOT] if internal else []), *generated,
                   *dict.fromkeys(source.parent for source in sources)]
        options = [*TEST_FLAGS, *self.variant.flags, "-pthread", *(["-fPIC"] if shared else []),
                   *map(str, flags), *(f"-I{folder}" for folder in folders)]
        cc = cc or self.variant.cc

        sources += [file for folder in generated for file in sorted(folder.glob("*.c"))]
        objects = [compiler.compile_object(cache, [cc, *options], file) for file in sources]
        library, needs = self._library(static or internal)
        if any(source.suffix != ".c" for source in sources):
            needs += ["-lstdc++", "-lm"]
        return compiler.link(cache, sources[0].stem + (".so" if shared else ""),
                             [cc, *options, *(["-shared"] if shared else [])],
                             [*objects, library], [*map(link_argument, libs), *needs])


def paths(files):
    return [ROOT / file for file in ([files] if isinstance(files, (str, os.PathLike)) else files)]


def link_argument(lib):
    lib = str(lib)
    return lib if lib.startswith(("-", "/")) else f"-l{lib}"


_build = functools.cache(Build)


def build(variant="default"):
    """The Build of one of VARIANTS, brought up to date the first time that it is asked for."""
    return _build(variant)

"""The steps that turn a test's sources into a program. Each is cached under `cache`."""
import shlex
import sys

from .outputs import cached
from .paths import GENERATOR_DIR
from .process import run

TIMEOUT_S = 600


def generate(cache, definitions):
    """Runs a definition file, and returns the folder with its C files and headers."""
    def make(folder):
        run([sys.executable, "-B", definitions, "-p", GENERATOR_DIR, "--out", folder])
        return [definitions, *GENERATOR_DIR.rglob("*.py")]

    return cached(cache, definitions, make)


def compile_shader(cache, source):
    """Returns a folder with NAME.STAGE.h, which holds the array NAME_STAGE."""
    needs_spirv_1_4 = source.suffix in (".mesh", ".task", ".rgen", ".rmiss", ".rchit")

    def make(folder):
        run(["glslangValidator", "--target-env", "vulkan1.2" if needs_spirv_1_4 else "vulkan1.0",
             "--vn", source.name.replace(".", "_"), source, "-o", folder / f"{source.name}.h"])
        return [source, *source.parent.glob("*.glsl")]

    return cached(cache, source, make)


def compile_object(cache, command, source):
    def make(folder):
        run([*command, "-MMD", "-MT", "object", "-c", source, "-o", folder / "object.o"],
            timeout=TIMEOUT_S)
        return shlex.split((folder / "object.d").read_text().replace("\\\n", " "))[1:]

    return cached(cache, (command, source), make) / "object.o"


def link(cache, name, command, inputs, libs):
    def make(folder):
        run([*command, *inputs, *libs, "-o", folder / name], timeout=TIMEOUT_S)
        return inputs

    return cached(cache, (name, command, inputs, libs), make) / name

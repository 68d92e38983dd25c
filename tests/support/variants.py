"""The ways in which the project is built for testing."""
import dataclasses

from .vulkan import new_stack_dir


@dataclasses.dataclass(frozen=True)
class Variant:
    cc: str = "cc"
    options: tuple = ()  # for Meson
    flags: tuple = ()  # for programs that are linked with this build

    def meson_options(self):
        return list(self.options)


def sanitized(kinds):
    return Variant(options=(f"-Db_sanitize={kinds}", "-Db_lundef=false", "-Doptimization=1"),
                   flags=(f"-fsanitize={kinds}", "-fno-omit-frame-pointer"))


def with_new_vulkan_headers():
    include = f"-I{new_stack_dir() / 'include'}"
    return Variant(options=(f"-Dc_args={include}", "-Doptimization=1"), flags=(include,))


VARIANTS = {
    "default": Variant,
    "asan": lambda: sanitized("address,undefined"),
    "tsan": lambda: sanitized("thread"),
    "vulkan-new": with_new_vulkan_headers,
}

"""What the tests share: builds, processes, Perfetto and drivers."""
from .builds import Build, build
from .opencl import opencl_env
from .opengl import opengl_env
from .paths import FAILING_ALLOCATOR, GENERATOR_DIR, ROOT
from .perfetto import assert_healthy, perfetto_dir, sql
from .process import environment, need_programs, run
from .vulkan import stacked_layers, validated, vulkan_env

__all__ = [
    "Build", "FAILING_ALLOCATOR", "GENERATOR_DIR", "ROOT", "assert_healthy", "build", "environment",
    "need_programs", "opencl_env", "opengl_env",
    "perfetto_dir", "run", "sql", "stacked_layers", "validated",
    "vulkan_env",
]

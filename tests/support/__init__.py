"""What the tests share: builds, processes, Perfetto and Vulkan drivers."""
from .builds import Build, build
from .paths import GENERATOR_DIR, ROOT
from .perfetto import assert_healthy, perfetto_dir, sql
from .process import environment, need_programs, run
from .vulkan import VALIDATION, validated, vulkan_env

__all__ = [
    "Build", "GENERATOR_DIR", "ROOT", "VALIDATION", "assert_healthy", "build", "environment",
    "need_programs", "perfetto_dir", "run", "sql", "validated", "vulkan_env",
]

"""Where things are."""
import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
GENERATOR_DIR = ROOT / "generator"
FAILING_ALLOCATOR = ROOT / "tests/support/failing_allocator.c"
BUILDS = ROOT / "build" / "test"

# scripts/get-perfetto and scripts/get-vulkan unpack into this folder.
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "utrace"

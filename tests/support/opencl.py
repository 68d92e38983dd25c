"""Selects one of the software OpenCL drivers."""
from pathlib import Path

import pytest

from .paths import BUILDS


def opencl_env(driver="pocl"):
    """The variables that select "pocl" or "rusticl". PoCL keeps its compiled kernels."""
    manifest = Path(f"/etc/OpenCL/vendors/{driver}.icd")
    if not manifest.exists():
        pytest.skip(f"needs the OpenCL driver {manifest}; run scripts/setup")
    return {"OCL_ICD_VENDORS": str(manifest), "RUSTICL_ENABLE": "llvmpipe",
            "POCL_CACHE_DIR": str(BUILDS / "pocl-cache"), "POCL_MAX_PTHREAD_COUNT": "2"}

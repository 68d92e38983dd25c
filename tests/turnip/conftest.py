"""Turnip's definition file is no part of this project, so its tests exist only where it does."""
import os

if not os.environ.get("UTRACE_TURNIP_DEFINITIONS"):
    collect_ignore = ["test_turnip.py"]

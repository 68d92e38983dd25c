"""Offers the `stage` fixture to this folder's tests."""
from traced import stage_fixture  # noqa: F401

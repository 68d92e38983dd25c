"""Offers the fixture that runs Perfetto's daemon to this folder's tests."""
from perfetto.traced import stage_fixture  # noqa: F401

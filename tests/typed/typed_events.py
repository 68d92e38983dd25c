"""The program that makes typed events."""
from support import build


def program(variant="default"):
    return build(variant).compile(["tests/typed/events.c", "tests/print/instant_gpu.c"],
                                  definitions="tests/typed/tracepoints.py")

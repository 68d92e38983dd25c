"""Runs scenes.c, and takes its output apart."""
import functools
import json
from pathlib import Path

from support import build, run

HERE = Path(__file__).parent
HEADING = "+----- NS -----+ +-- Δ --+  +----- MSG -----"


@functools.cache
def program(variant):
    return build(variant).compile([HERE / "scenes.c", HERE / "instant_gpu.c"],
                                  definitions=HERE / "print_tracepoints.py")


def play(words, *argv, variant="asan", **env):
    """Standard output and error are decoded strictly, with their line ends as they are."""
    done = run([program(variant), *argv], text=False,
               env={"UTRACE": words, **{name: str(value) for name, value in env.items()}})
    return done.stdout.decode(), done.stderr.decode()


def messages(text):
    """The event lines of the text format, without their times."""
    return [line.split(": ", 1)[1] for line in text.split("\n") if line[:16].isdigit()]


def events(text):
    return [event for frame in json.loads(text) for batch in frame["batches"]
            for event in batch["events"]]


def outline(text):
    """(context, frame, the id of each batch's first pass) for each frame of a JSON document."""
    return [(frame.get("ctx", 0), frame["frame"],
             [int(batch["events"][0]["params"]["id"]) for batch in frame["batches"]])
            for frame in json.loads(text)]

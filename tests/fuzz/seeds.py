"""seeds.py FOLDER: writes a few valid inputs for each fuzz target into FOLDER/TARGET/."""
import gzip
import importlib
import sys
from pathlib import Path

READERS = Path(__file__).resolve().parent.parent / "readers"


def after(start, name, size=1500):
    """A sample without the start that its target supplies."""
    return (READERS / "traces" / name).read_bytes().partition(start)[2][:size]


def seeds():
    sys.path.insert(0, str(READERS))
    packets = importlib.import_module("protobuf")
    traces = [packets.sdk_trace(), packets.mesa_trace(), packets.own_trace()]
    typed = (READERS.parent / "fixtures/format-2.pftrace").read_bytes()
    return {
        "text": [after(b"NS -----+", path.name) for path in sorted(READERS.glob("traces/*.txt"))],
        "csv": [after(b"event", "two-contexts.csv"), b',\n0,0,1,start_a,"a=""\n", ctx=1,\n',
                b'\r\n"0","0","1.0","end_a","",""\r\n'],
        "json": [after(b'"batches"', "cut-short.json")],
        "chrome": [after(b'"ph"', "chrome.json", 4000), b':"B","ts":1},\n{"ph":"E","ts":2},'],
        "perfetto": [*traces, packets.unordered_trace(), packets.legacy_trace(),
                     packets.sdk_trace() + packets.unpacked(typed),
                     b'{"traceEvents":[{"ph":"X","ts":1,"dur":2},],"a":[1]}',
                     packets.compressed(traces[0]), gzip.compress(traces[1], mtime=0),
                     typed, packets.unpacked(typed),
                     b"frame;batch;time_ns;event\r0;0;1;start_a\r"],
    }


if __name__ == "__main__":
    for target, inputs in seeds().items():
        folder = Path(sys.argv[1], target)
        folder.mkdir(parents=True, exist_ok=True)
        for number, data in enumerate(inputs):
            (folder / f"seed-{number}").write_bytes(data)

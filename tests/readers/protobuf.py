"""Writes Perfetto packets as other producers do, and takes traces apart."""
import struct
import zlib

BEGIN, END, INSTANT, COUNTER = 1, 2, 3, 4
CLEARED, NEEDS_STATE = (13, 1), (13, 2)


def varint(number):
    number &= (1 << 64) - 1
    out = bytearray()
    while number > 127:
        out.append(number & 127 | 128)
        number >>= 7
    return bytes([*out, number])


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    if isinstance(value, float):
        return varint(number << 3 | 1) + struct.pack("<d", value)
    if isinstance(value, list):
        value = message(*value)
    value = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(value)) + value


def message(*fields):
    """Each field is (number, value); a list is a nested message."""
    return b"".join(field(*pair) for pair in fields)


def packet(*fields, sequence=2):
    return field(1, [*fields, (10, sequence)])


def compressed(packets):
    return field(1, [(50, zlib.compress(packets))])


def snapshot(*clocks):
    """Each clock is (id, time, more fields...)."""
    return 6, [(1, [(1, clock), (2, time), *more]) for clock, time, *more in clocks]


def process(uuid, pid, name):
    return 60, [(1, uuid), (3, [(1, pid), (6, name)])]


def thread(uuid, pid, tid, name):
    return 60, [(1, uuid), (4, [(1, pid), (2, tid), (5, name)])]


def defaults(track, clock=0):
    return 59, [(58, clock), (11, [(11, track)])]


def interned(table, *texts):
    """Their iids count from 1."""
    return 12, [(table, [(1, iid), (2, text)]) for iid, text in enumerate(texts, 1)]


def event(kind, *fields):
    return 11, [(9, kind), *fields]


def sdk_trace():
    """As the Perfetto SDK writes: microsecond deltas on a clock that is tied to the monotonic."""
    return b"".join([
        packet(snapshot((6, 5_000_000), (3, 1_000_000)), sequence=1),
        packet(CLEARED, (42, 1), (87, 1), defaults(21, clock=64),
               snapshot((3, 2_000_000), (64, 2000, (3, 1), (4, 1000)))),
        packet(process(20, 700, "game")),
        packet(thread(21, 700, 701, "render")),
        packet((60, [(1, 22), (5, 20), (2, "heap"), (8, b"")])),
        packet((8, 10), NEEDS_STATE, interned(2, "frame"),
               event(BEGIN, (10, 1), (4, [(10, "level"), (4, -3)]), (4, [(10, "hdr"), (2, 1)]),
                     (4, [(10, "scale"), (5, 0.5)]), (4, [(10, "count"), (3, 7)]),
                     (4, [(10, "at"), (7, 255)]), (4, [(10, "map"), (6, "dust")]))),
        packet((8, 5), NEEDS_STATE, event(BEGIN, (23, "cull"))),
        packet((8, 2_016_000), (58, 3), NEEDS_STATE, event(COUNTER, (11, 22), (30, -12))),
        packet((8, 20), NEEDS_STATE, event(END)),
        packet((8, 1), NEEDS_STATE, event(END)),
    ])


def mesa_trace():
    """As Mesa's drivers write: indexed stages on the GPU's clock, children before parents."""
    clock = 0x80001234
    names = [(2, [(1, "GPU Queue 0")]), (3, [(1, "Surface")]), (3, [(1, "Binning")])]

    def stage(event_id, start, duration, index, *more):
        return packet((8, start), (58, clock), (79, 900),
                      (53, [(1, event_id), (2, duration), (3, 0), (4, index), (5, 77), *more]))

    return b"".join([
        packet((8, 0), (79, 900), (53, [(7, names)])),
        packet(snapshot((6, 1_000_000), (clock, 100))),
        stage(0, 250, 100, 1),
        packet(snapshot((6, 1_000_310), (clock, 400))),
        stage(1, 200, 500, 0, (10, 9), (6, [(1, "width"), (2, "640")])),
        stage(2, 900, 50, 0),
    ])


def unordered_trace():
    """Ten slices of 1 ms that begin on one sequence and end on another, whose block comes first."""
    def block(kind, sequence, offset, *name):
        return b"".join(packet((8, n * 10_000_000 + offset), event(kind, (11, 7), *name),
                               sequence=sequence) for n in range(1, 11))

    return (packet(CLEARED, (60, [(1, 7), (2, "requests")])) + block(END, 3, 1_000_000)
            + block(BEGIN, 2, 0, (23, "request")))


def legacy_trace():
    """As Chrome writes the events that have a phase in place of a type."""
    def legacy(time_us, phase, name, *fields):
        return packet((8, time_us * 1000), NEEDS_STATE,
                      (11, [(3, 1), (23, name), (11, 0), (6, [(2, ord(phase)), *fields])]))

    return b"".join([
        packet(CLEARED, defaults(21), interned(1, "net")), packet(process(20, 700, "browser")),
        packet(thread(21, 700, 701, "main")),
        legacy(12, "X", "parse", (3, 5)), legacy(10, "B", "task"), legacy(30, "E", "task"),
        legacy(11, "b", "fetch", (6, 1)), legacy(13, "b", "fetch", (6, 2)),
        legacy(40, "e", "fetch", (6, 1)), legacy(90, "e", "fetch", (6, 2)),
        legacy(14, "b", "decode", (10, 1)), legacy(64, "e", "decode", (10, 1)),
        legacy(15, "R", "mark"), legacy(16, "N", "object", (6, 3)),
    ])


def own_trace():
    """A little of everything in docs/trace-format.md."""
    def mark(category, track, *annotations):
        return packet((8, 90), event(INSTANT, (22, category), (23, "mark"), (11, track),
                                     *((4, fields) for fields in annotations)))

    extras = [(6, [(1, key), (2, "1")]) for key in ("utrace.depth", "utrace.frame", "width")]
    return b"".join([
        packet(CLEARED, interned(1, "utrace", "utrace.format.1"), defaults(2)),
        packet(process(1, 30, "game")),
        packet(thread(2, 30, 31, "main")),
        packet((60, [(1, 3), (5, 1), (2, "queue")])),
        packet((8, 5), interned(29, "load %s"),
               event(BEGIN, (23, "load a"), (4, [(10, "name_format"), (17, 1)]))),
        packet((8, 9), event(END)),
        packet((8, 20), interned(24, "lane", "draw"),
               (53, [(1, 1), (2, 7), (5, 3), (13, 1), (14, 2), *extras])),
        mark("utrace.frame", 2, [(10, "frame"), (3, 1)]),
        mark("utrace.loss", 3, [(10, "count"), (3, 4)]),
        packet(CLEARED, defaults(4)),
    ])


def read_varint(data, at):
    value = shift = 0
    while True:
        value |= (data[at] & 127) << shift
        shift, at = shift + 7, at + 1
        if data[at - 1] < 128:
            return value, at


def packets_of(trace):
    at = 0
    while at < len(trace):
        size, at = read_varint(trace, at + 1)
        yield trace[at:at + size]
        at += size


def is_compressed(content):
    return content.startswith(varint(50 << 3 | 2))


def unpacked(trace):
    """The trace, with each compressed packet replaced by those that it holds."""
    return b"".join(zlib.decompress(each[read_varint(each, 2)[1]:]) if is_compressed(each)
                    else field(1, each) for each in packets_of(trace))

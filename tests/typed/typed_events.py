"""The program that makes typed events, and the packets of a trace."""
import zlib

from support import build

COMPRESSED_TAG = b"\x92\x03"


def program(variant="default"):
    return build(variant).compile(["tests/typed/events.c", "tests/print/instant_gpu.c"],
                                  definitions="tests/typed/tracepoints.py")


def read_varint(data, at):
    value = shift = 0
    while True:
        value |= (data[at] & 127) << shift
        shift, at = shift + 7, at + 1
        if data[at - 1] < 128:
            return value, at


def packets(data):
    at = 0
    while at < len(data):
        size, at = read_varint(data, at + 1)
        yield data[at:at + size]
        at += size


def is_block(packet):
    return packet.startswith(COMPRESSED_TAG)


def unpacked(data):
    """Every packet, with compressed ones replaced by those that they hold."""
    for packet in packets(data):
        if is_block(packet):
            yield from packets(zlib.decompress(packet[read_varint(packet, 2)[1]:]))
        else:
            yield packet

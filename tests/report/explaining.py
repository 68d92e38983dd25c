"""Makes traces that have pipeline statistics, GPU memory and counters."""
from perfetto.replaying import COUNTER, QUEUE, THREAD, Stream
from reporting import MS

MB = 1 << 20


def numbers(**values):
    return {f"{name}:uint": value for name, value in values.items()}


def set_counter(stream, track, time, value):
    stream.add("counter", track, time, value=value)


def allocate(stream, thread, time, number, size, kind, name="", inside=0):
    stream.add("instant", thread, time, name="gpu_allocation", role="allocate", debug_name=name,
               **{"kind:text": kind}, **numbers(id=number, bytes=size, **{"in": inside}))


def frames_of(stream, count, marked=True):
    """Yields the number and the start of each frame. They take 10 ms, of which the GPU works 9."""
    thread, queue = stream.track(THREAD, "main"), stream.track(QUEUE, "graphics")
    stream.thread, stream.queue = thread, queue
    for frame in range(count):
        start = (1 + 10 * frame) * MS
        stream.range(queue, start, start + 9 * MS, "cmd_buffer", role="container", depth=0,
                     frame=frame)
        yield frame, start + 1
        if marked:
            stream.add("frame", thread, start + 10 * MS, frame=frame)


def transferring():
    """Each of its 20 frames moves a megabyte in 1 ms on the GPU, and in 2 ms on the CPU."""
    stream = Stream()
    for frame, start in frames_of(stream, 20):
        for step, (name, role, size) in enumerate([
                ("copy_buffer", "transfer", {"moved:uint:bytes": MB}),
                ("copy_buffer", "transfer", {"moved:uint:bytes": 0}),
                ("map_buffer", "transfer", {"bytes:uint": MB}),
                ("compute", "dispatch", {"shared:uint:bytes": MB})]):
            stream.range(stream.queue, start + step * MS, start + (step + 1) * MS, name, role=role,
                         depth=1, frame=frame, **size)
        stream.range(stream.queue, start + 5 * MS, start + 5 * MS, "fill_buffer", role="transfer",
                     depth=1, frame=frame, **{"bytes:uint:bytes": 4})
        stream.scope(stream.thread, start, start + 2 * MS, "upload mesh", role="transfer",
                     **{"size:uint:bytes": MB})
    return stream


def explained():
    """The first of its 20 frames is start-up. In frame 5 the heap is briefly over its budget."""
    stream = Stream()
    heap, budget, enemies, error = (stream.track(COUNTER, name) for name in (
        "GPU memory: heap", "GPU memory budget: heap", "enemies", "error"))
    for frame, start in frames_of(stream, 20):
        thread, queue = stream.thread, stream.queue
        set_counter(stream, enemies, start, frame - 5)
        stream.range(queue, start, start + (4 if frame else 5) * MS, "render_pass", role="pass",
                     depth=1, frame=frame, **numbers(
                         width=1000, height=500, layers=2, input_vertices=3000,
                         vertex_invocations=2000, clipping_invocations=1000,
                         clipping_primitives=750, fragment_invocations=2_500_000))
        stream.range(queue, start + 5 * MS, start + 7 * MS, "compute", role="dispatch", depth=1,
                     frame=frame, shader="000000aa00000001", shader_name="blur",
                     **numbers(compute_invocations=16_000_000))
        stream.range(queue, start + 7 * MS, start + 8 * MS, "render_pass", role="pass", depth=1,
                     frame=frame, **numbers(
                         width=8, height=8, layers=1, input_vertices=900, vertex_invocations=900,
                         clipping_invocations=300, clipping_primitives=400,
                         fragment_invocations=64))
        if frame == 0:
            set_counter(stream, error, start, 0.00125)
            set_counter(stream, budget, start, 16 * MB)
            set_counter(stream, heap, start, 16 * MB)
            allocate(stream, thread, start, 1, 16 * MB, "memory")
            for image in (2, 3):
                allocate(stream, thread, start, image, 8 * MB, "image", inside=1)
                allocate(stream, thread, start, image, 8 * MB, "image", "terrain", inside=1)
            for shader in (dict(stage="VS", **numbers(shader=0xff << 32, registers=90,
                                                      instructions=7)),
                           dict(stage="CS", **numbers(shader=0xaa << 32 | 1, registers=48,
                                                      spills=12))) * 2:
                stream.add("instant", thread, start, name="shader_statistics", role="compile",
                           **shader)
        if frame in (5, 6):
            set_counter(stream, heap, start, (24 if frame == 5 else 16) * MB)
            allocate(stream, thread, start, 4, 8 * MB * (frame == 5), "memory")
    return stream

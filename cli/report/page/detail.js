// Unpacks the frames and ranges of a run. cli/report/page_packing.c describes the format.

const FRAME_UNTIMED = 1,
  FRAME_STARTUP = 2;

async function inflate(base64) {
  const text = atob(base64),
    bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

class Unpacker {
  constructor(bytes) {
    Object.assign(this, {bytes, at: 0, decoder: new TextDecoder()});
  }

  number() {
    for (let value = 0, scale = 1; ; scale *= 128) {
      const byte = this.bytes[this.at++];
      value += (byte & 127) * scale;
      if (!(byte & 128)) return value;
    }
  }

  text() {
    const size = this.number();
    return this.decoder.decode(this.bytes.subarray(this.at, (this.at += size)));
  }

  list(readItem) {
    return Array.from({length: this.number()}, readItem);
  }

  // `decode` turns each stored number into its value.
  column(count, decode = value => value) {
    const values = new Float64Array(count);
    for (let index = 0; index < count; index++) values[index] = decode(this.number(), index);
    return values;
  }
}

const unzigzag = value => (value % 2 ? -(value + 1) / 2 : value / 2);

// Each entry is one frame, or several in a very long run. `time` is then their mean.
function unpackFrames(input, unit) {
  const length = input.number(),
    scaled = value => value * unit;
  const frames = {
    length,
    count: input.column(length),
    flags: input.column(length),
    leftOut: input.column(length),
  };
  let number = 0,
    end = 0;
  frames.number = input.column(length, step => (number += unzigzag(step)));
  const spans = input.column(length, scaled);
  frames.start = input.column(
    length,
    (gap, index) => (end += unzigzag(gap) * unit + spans[index]) - spans[index],
  );
  frames.end = frames.start.map((start, index) => start + spans[index]);
  frames.time = input.column(length, (less, index) => spans[index] - unzigzag(less) * unit);
  frames.worst = input.column(length, (more, index) => frames.time[index] + more * unit);
  frames.gpu = input.column(length, scaled);
  return frames;
}

// Each range gets the first free row at or below its depth, so that overlapping ones all show.
function stackRows(track, kinds) {
  const rows = [],
    ends = [];
  track.kind.forEach((kind, index) => {
    let row = kinds[kind].depth;
    while (ends[row] > track.start[index]) row++;
    ends[row] = track.end[index];
    (rows[row] ??= []).push(index);
  });
  return rows.filter(Boolean);
}

function unpackTrack(input, unit, kinds) {
  const track = {
    name: visible(input.text()),
    domain: input.number() ? "gpu" : "cpu",
    tid: input.number(),
  };
  const length = input.number();
  track.kind = input.column(length);
  track.tag = input.column(length);
  const durations = input.column(length, value => value * unit);
  let start = 0,
    end = 0;
  track.start = input.column(length, (gap, index) => {
    start = (gap % 2 ? start : end) + Math.floor(gap / 2) * unit;
    end = start + durations[index];
    return start;
  });
  track.end = track.start.map((from, index) => from + durations[index]);
  track.self = input.column(length, (value, index) =>
    value ? (value - 1) * unit : durations[index],
  );
  track.waited = input.column(length, value => value * unit);
  track.rows = stackRows(track, kinds);
  return track;
}

async function unpackDetail(packed) {
  const input = new Unpacker(await inflate(packed));
  const unit = input.number();
  const detail = {
    unit,
    length: input.number() * unit,
    leftOut: input.number(),
    longestLeftOut: input.number(),
  };
  detail.argumentsLost = input.number();
  const paths = input.list(() => ({parent: input.number() - 1, label: plainLabel(input.text())}));
  const pathOf = index => (index < 0 ? [] : [...pathOf(paths[index].parent), paths[index].label]);
  detail.kinds = input.list(() => {
    const path = pathOf(input.number()),
      label = path.at(-1);
    return {
      path,
      label,
      depth: path.length - 1,
      tint: tintOf(label),
      hotspot: visible(input.text()),
    };
  });
  // A tag is a range's formatted name, if it has one, and then its arguments' names and values.
  detail.tags = input.list(() => input.text());
  detail.frames = unpackFrames(input, unit);
  detail.tracks = input.list(() => unpackTrack(input, unit, detail.kinds));
  detail.tracks.sort((a, b) => b.domain.localeCompare(a.domain));
  return detail;
}

function rangeAt(detail, track, index) {
  const kind = detail.kinds[track.kind[index]];
  const [name, ...parts] = detail.tags[track.tag[index]].split("\0").map(visible);
  return {
    kind,
    name: name || kind.label,
    start: track.start[index],
    end: track.end[index],
    self: track.self[index],
    waited: track.waited[index],
    args: parts.flatMap((part, at) => (at % 2 ? [] : [[part, parts[at + 1]]])),
  };
}

// Where in `row` the ranges are that reach into the time from `from` to `to`, as [first, end].
function rangesBetween(track, row, from, to) {
  const first = firstIndex(
    0,
    row.length,
    at => track.end[row[at]] > from || track.start[row[at]] >= from,
  );
  return [first, firstIndex(first, row.length, at => track.start[row[at]] >= to)];
}

function frameName(frames, first, last = first) {
  const from = frames.number[first],
    to = frames.number[last] + frames.count[last] - 1;
  return first === last && from === to ? `Frame ${from}` : `Frames ${from} to ${to}`;
}

// Usage: node trace_processor.js UI_FOLDER
// Serves the trace processor of the Perfetto UI on standard input and output, a line of JSON each way:
// {"load": FILE} or {"query": SQL} is answered by {"result": ROWS} or {"error": TEXT}.
'use strict';
const fs = require('fs');
const path = require('path');
const readline = require('readline');
const vm = require('vm');

const [APPEND, FINALIZE, QUERY, RESET] = [1, 2, 3, 11];
const CHUNK_BYTES = 1 << 22;

function varint(value) {
    const out = [];
    for (; value > 127; value = Math.floor(value / 128)) out.push((value % 128) | 128);
    return Buffer.from([...out, value]);
}
const intField = (id, value) => Buffer.concat([varint(id * 8), varint(value)]);
const bytesField = (id, bytes) => Buffer.concat([varint(id * 8 + 2), varint(bytes.length), bytes]);

function readVarint(buf, cursor) {
    for (let value = 0n, shift = 0n; ; shift += 7n) {
        const byte = buf[cursor.at++];
        value |= BigInt(byte & 127) << shift;
        if (byte < 128) return value;
    }
}

// Field number -> list of values. The replies hold only varint and length-delimited fields.
function decode(buf = Buffer.alloc(0)) {
    const fields = {};
    for (const cursor = { at: 0 }; cursor.at < buf.length; ) {
        const tag = Number(readVarint(buf, cursor));
        let value = readVarint(buf, cursor);
        if ((tag & 7) === 2) value = buf.subarray(cursor.at, (cursor.at += Number(value)));
        (fields[tag >> 3] ??= []).push(value);
    }
    return fields;
}

function* cellsOf(batch) {
    const [ints, floats, strings] = [2, 3, 5].map((id) => Buffer.concat(batch[id] ?? []));
    const texts = strings.toString().split('\0').values();
    const blobs = (batch[4] ?? []).values();
    const cursor = { at: 0 };
    let float = 0;
    for (const type of Buffer.concat(batch[1] ?? [])) {
        if (type === 2) yield BigInt.asIntN(64, readVarint(ints, cursor));
        else if (type === 3) yield floats.readDoubleLE(8 * float++);
        else if (type === 4) yield texts.next().value;
        else if (type === 5) yield blobs.next().value.toString('hex');
        else yield null;
    }
}

// Runs the UI's worker script with just enough of a browser around it; returns call(method, args).
async function startEngine(ui) {
    const dir = path.join(ui, fs.readdirSync(ui).find((name) => /^v\d/.test(name)));
    class XMLHttpRequest {
        open(_method, name) {
            this.response = fs.readFileSync(path.join(dir, name));
        }
        send() {}
    }
    Object.assign(globalThis, { self: globalThis, location: { href: '' }, importScripts() {}, XMLHttpRequest });
    console.warn = () => {};
    vm.runInThisContext(fs.readFileSync(path.join(dir, 'engine_bundle.js'), 'utf8'));
    await new Promise(setImmediate);

    const replies = [];
    const port = { postMessage: (data) => replies.push(Buffer.from(data)) };
    globalThis.onmessage({ data: port });
    let seq = 0;
    return (method, args = Buffer.alloc(0)) => {
        port.onmessage({ data: bytesField(1, Buffer.concat([intField(1, seq++), intField(2, method), args])) });
        return decode(Buffer.concat(replies.splice(0)))[1].map((reply) => decode(reply));
    };
}

function load(call, trace) {
    const data = fs.readFileSync(trace);
    call(RESET);
    for (let at = 0; at < data.length; at += CHUNK_BYTES) {
        const [reply] = call(APPEND, bytesField(101, data.subarray(at, at + CHUNK_BYTES)));
        const error = decode(reply[201]?.[0])[2]?.[0];
        if (error?.length) throw new Error(error);
    }
    call(FINALIZE);
    return 'null';
}

function query(call, sql) {
    const results = call(QUERY, bytesField(103, bytesField(1, Buffer.from(sql)))).map((r) => decode(r[203][0]));
    const error = results.find((result) => result[2]?.[0].length);
    if (error) throw new Error(error[2][0]);
    const columns = (results[0][1] ?? []).map((name) => JSON.stringify(String(name)));
    const cells = results.flatMap((result) => result[3] ?? []).flatMap((batch) => [...cellsOf(decode(batch))]);
    const text = (cell) => (typeof cell === 'bigint' ? String(cell) : JSON.stringify(cell));
    const rows = [];
    for (let at = 0; at < cells.length; at += columns.length)
        rows.push(`{${columns.map((name, i) => `${name}:${text(cells[at + i])}`)}}`);
    return `[${rows}]`;
}

async function main([ui]) {
    const call = await startEngine(ui);
    for await (const line of readline.createInterface({ input: process.stdin })) {
        const request = JSON.parse(line);
        try {
            console.log(`{"result":${request.load ? load(call, request.load) : query(call, request.query)}}`);
        } catch (error) {
            if (/RuntimeError|Wasm module crashed/.test(error.message)) throw error;
            console.log(JSON.stringify({ error: error.message }));
        }
    }
}

main(process.argv.slice(2));

// A client of an Orrery server that knows none of its types beforehand. It follows the
// state, orders a tower, and prints the state once the server has answered.
//
//	npm install && node client.js ws://127.0.0.1:8080/play
import { Encoder } from "cbor-x";
import WebSocket from "ws";

const cbor = new Encoder({ useRecords: false, tagUint8Array: false });
const [HELLO, BYE, WELCOME, STATE, ACK, EVENTS] = [0, 1, 2, 3, 4, 5];

const entities = new Map(); // by index: {generation, components, tags}
const resources = {};
const types = {}; // of components, by name: {shape, grids}
let events; // [name, fromClient, shape], by index

// indices decodes a set of entities.
function indices(bytes) {
  const all = [];
  for (let i = 0, at = -1; i < bytes.length; ) {
    let step = 0;
    for (let scale = 1, more = true; more; scale *= 128) {
      more = bytes[i] >= 128;
      step += (bytes[i++] & 127) * scale;
    }
    if (step > 0) all.push((at += step));
    else for (let run = bytes[i++]; run > 0; run--) all.push(++at);
  }
  return all;
}

// leaves lists the path of each scalar of a fixed shape, and of each array of scalars.
function leaves(shape, path = []) {
  if (typeof shape === "string") return [{ path, scalar: shape }];
  if (shape[0] === "struct") return shape.slice(1).flatMap(([name, field]) => leaves(field, [...path, name]));
  const [, length, element] = shape;
  if (typeof element === "string") return length > 0 ? [{ path, scalar: element, length }] : [];
  return Array.from({ length }, (_, i) => leaves(element, [...path, i])).flat();
}

function isFixed(shape) {
  if (typeof shape === "string") return /^(bool|u?int\d+|float\d+|entity)$/.test(shape);
  if (shape[0] === "struct") return shape.slice(1).every(([, field]) => isFixed(field));
  return shape[0] === "array" && isFixed(shape[2]);
}

function put(target, [key, ...rest], value) {
  if (rest.length === 0) target[key] = value;
  else put((target[key] ??= typeof rest[0] === "number" ? [] : {}), rest, value);
}

// applyFields writes the columns of a fixed type, each of which may leave out some rows.
function applyFields(name, rows, columns) {
  const { shape, grids } = types[name];
  for (const row of rows) row[name] ??= {};
  leaves(shape).forEach(({ path, scalar, length }, k) => {
    if (columns[k] === null) return;
    const [choice, column] = Array.isArray(columns[k]) ? columns[k] : [null, columns[k]];
    const coded = grids[k] && !(column instanceof Float32Array || column instanceof Float64Array);
    let next = 0;
    const take = () => {
      const n = column[next++];
      return coded ? (Number(grids[k][0]) + n) * grids[k][2] : scalar === "bool" ? n === 1 : n;
    };
    rows.forEach((row, i) => {
      if (choice && !((choice[i >> 3] >> (i & 7)) & 1)) return;
      put(row, [name, ...path], length ? Array.from({ length }, take) : take());
    });
  });
}

// apply takes a delta of format 1. Over WebSocket each starts where the last one ended.
function apply([, , , , from, , , gone, whole, generations, components, tags, changedResources]) {
  if (from === 0) {
    entities.clear();
    for (const name in resources) delete resources[name];
  }
  for (const index of indices(gone)) entities.delete(index);
  indices(whole).forEach((index, i) => entities.set(index, { generation: generations[i], components: {}, tags: new Set() }));
  for (const [name, , , removed, set, values] of components) {
    for (const index of indices(removed)) delete entities.get(index)?.components[name];
    const rows = indices(set).map((index) => entities.get(index).components);
    if (isFixed(types[name].shape)) applyFields(name, rows, values);
    else rows.forEach((row, i) => (row[name] = values[i]));
  }
  for (const [name, removed, added] of tags) {
    for (const index of indices(removed)) entities.get(index)?.tags.delete(name);
    for (const index of indices(added)) entities.get(index).tags.add(name);
  }
  for (const [, name, , , value] of changedResources) resources[name] = value;
}

function print(answer) {
  const plain = (_, value) => (typeof value === "bigint" ? Number(value) : value instanceof Set ? [...value] : value);
  console.log(JSON.stringify({ answer, entities: Object.fromEntries(entities), resources }, plain));
}

const socket = new WebSocket(process.argv[2], "orrery");
const send = (...items) => socket.send(Buffer.concat(items.map((item) => cbor.encode(item))));
let applied = 0;

socket.on("open", () => send(HELLO, 2, {})); // with no schema, so the server sends its own
socket.on("message", (data) => {
  const [kind, ...items] = cbor.decodeMultiple(data);
  if (kind === WELCOME) {
    for (const [role, name, [, shape, grids]] of cbor.decode(items[2].schema)[1]) {
      if (role === 0) types[name] = { shape, grids };
    }
    events = cbor.decode(items[2].events);
  } else if (kind === STATE) {
    apply(items.at(-1));
    const first = applied === 0;
    send(ACK, (applied = items[0]), 0);
    if (first) {
      const [index, { generation }] = entities.entries().next().value;
      const order = { X: 3, Y: 4.5, Near: generation * 2 ** 32 + index };
      send(EVENTS, applied, events.findIndex(([name]) => name === "build"), order);
    }
  } else if (kind === EVENTS) {
    print({ [events[items[1]][0]]: items[2] });
    send(BYE, 0, "");
  } else if (kind === BYE) {
    console.error("the server hung up:", ...items);
    process.exitCode = 1;
    socket.close();
  }
});

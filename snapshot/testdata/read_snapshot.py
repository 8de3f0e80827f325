"""Prints a snapshot, following docs/formats.md and sharing no code with Orrery."""

import itertools
import struct
import sys
import zlib

import cbor2

TYPED = {64: "B", 69: "H", 70: "I", 71: "Q", 72: "b", 77: "h", 78: "i", 79: "q", 85: "f", 86: "d"}


def crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    return (crc ^ 0xFFFFFFFF).to_bytes(4, "big")


def numbers(typed):
    return [n for (n,) in struct.iter_unpack("<" + TYPED[typed.tag], typed.value)]


def unpack(shape, leaves):
    """Returns a function that gives the next value of a fixed shape."""
    if isinstance(shape, str):
        return iter(numbers(next(leaves))).__next__
    if shape[0] == "struct":
        fields = {name: unpack(inner, leaves) for name, inner in shape[1:]}
        return lambda: {name: field() for name, field in fields.items()}
    _, length, inner = shape
    if isinstance(inner, str) and length > 0:
        items = [unpack(inner, leaves)] * length
    else:
        items = [unpack(inner, leaves) for _ in range(length)]
    return lambda: [item() for item in items]


def rows(shape, column, count):
    if all(isinstance(leaf, cbor2.CBORTag) and leaf.tag in TYPED for leaf in column):
        value = unpack(shape, iter(column))
        return [value() for _ in range(count)]
    return column


def main(path):
    with open(path, "rb") as file:
        data = file.read()
    magic, version, head, head_sum, body, body_sum = cbor2.loads(data)
    head = cbor2.loads(head)
    start = len(data) - 5 - head["size"]
    assert magic == "orrery" and version in (1, 2)
    assert crc32c(data[: start - 5]) == head_sum and crc32c(data[start:-5]) == body_sum
    if head["decompressed"]:
        body = cbor2.loads(zlib.decompress(body, wbits=-15))

    generations = numbers(body["generations"])
    free = set(itertools.accumulate(body["free"]))
    entities = {slot: ({}, []) for slot, g in enumerate(generations) if g and slot not in free}
    shapes = {c["name"]: c["shape"] for c in body["components"]}
    for table in body["tables"]:
        slots = list(itertools.accumulate(table["slots"]))
        for name, column in table["columns"].items():
            for slot, value in zip(slots, rows(shapes[name], column, len(slots)), strict=True):
                entities[slot][0][name] = value
    for tag in body["tags"]:
        for slot in itertools.accumulate(tag["slots"]):
            entities[slot][1].append(tag["name"])

    if head["header"]:
        print("header", head["header"]["value"])
    print("tick", body["tick"])
    for slot, (components, tags) in entities.items():
        print(f"{slot}v{generations[slot]}", ascii(dict(sorted(components.items()))), tags)
    for resource in body["resources"]:
        print("resource", repr(resource["scope"]), resource["name"], resource["value"].get("Rolls", resource["value"]))


main(sys.argv[1])

"""Takes a capture apart into its chunks, and reads the names that a pack holds."""

import subprocess

import stream as s
from resolver import Chain, Location


class Reader:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.position = 0

    def has_more(self) -> bool:
        return self.position < len(self.data)

    def take(self, count: int) -> bytes:
        self.position += count
        if self.position > len(self.data):
            raise EOFError
        return self.data[self.position - count:self.position]

    def varint(self) -> int:
        byte = self.take(1)[0]
        return byte if byte < 0x80 else byte & 0x7F | self.varint() << 7

    def chunk(self) -> tuple[int, int, bytes]:
        """Its kind, codec and stored payload."""
        kind, codec, _, size = (self.varint() for _ in range(4))
        return kind, codec, self.take(size + 4)[:-4]


def chunks_of(capture: bytes) -> list[tuple[int, int, bytes]]:
    reader = Reader(capture[len(s.HEADER):])
    chunks = []
    while reader.has_more():
        chunks.append(reader.chunk())
    return chunks


def packed_names(capture: bytes) -> dict[tuple[int, int], Chain]:
    """By module and return address, read as the manual describes the format."""
    strings, names = [""], {}
    for kind, codec, payload in chunks_of(capture):
        if kind not in (24, 25):
            break
        reader = Reader(decompress(payload) if codec else payload)
        while kind == 24 and reader.has_more():
            strings.append(reader.take(reader.varint()).decode())
        module, _, _ = (reader.varint() if kind == 25 else 0 for _ in range(3))
        while reader.has_more():
            address, _, _, count = (reader.varint() for _ in range(4))
            names[module, address] = [
                Location(strings[reader.varint()], strings[reader.varint()], reader.varint())
                for _ in range(count)]
    return names


def decompress(frame: bytes) -> bytes:
    return subprocess.run(["zstd", "-d"], input=frame, capture_output=True, check=True).stdout

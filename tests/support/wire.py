"""Just enough of the wire protocol for a test to be a viewer, written from the manual."""

import socket
import zlib

HEADER = b"\x89MTRACE\n\x01"


def varint(value: int) -> bytes:
    encoded = bytearray()
    while value >= 0x80:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes(encoded + bytes([value]))


def records_chunk(payload: bytes) -> bytes:
    body = b"\x01\x00" + varint(len(payload)) * 2 + payload
    return body + zlib.crc32(body).to_bytes(4, "little")


def hello(key: str) -> bytes:
    return HEADER + records_chunk(b"\x40\x03" + varint(len(key)) + key.encode() + b"\x00")


FINISH = records_chunk(b"\x41\x00")


def ask_for_module(path: str) -> bytes:
    return records_chunk(b"\x44\x0b" + varint(len(path)) + path.encode() + b"\x00")


def connect(address: str, greeting: bytes = b"", buffer_bytes: int = 0) -> socket.socket:
    host, port = address.rsplit(":", 1)
    connection = socket.socket()
    if buffer_bytes:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, buffer_bytes)
    connection.settimeout(60)
    connection.connect((host, int(port)))
    connection.sendall(greeting)
    return connection


def read_to_end(connection: socket.socket) -> bytes:
    received = bytearray()
    with connection:
        try:
            while piece := connection.recv(1 << 16):
                received += piece
        except ConnectionResetError:
            pass
    return bytes(received)

"""Just enough of the wire protocol for a test to be a viewer, written from the manual."""

import socket
import zlib

import noise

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


def hello(key: str = "") -> bytes:
    """Only a viewer from before links were encrypted puts a key in it."""
    return HEADER + records_chunk(b"\x40\x03" + varint(len(key)) + key.encode() + b"\x00")


FINISH = records_chunk(b"\x41\x00")


def ask_for_mark(label: str) -> bytes:
    return records_chunk(b"\x43\x03" + varint(len(label)) + label.encode() + b"\x00")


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


def offer(key: str) -> bytes:
    return noise.Handshake(key, is_viewer=True).offer()


def view(address: str, key: str, requests: bytes = b"", buffer_bytes: int = 0) -> noise.Sealed:
    handshake = noise.Handshake(key, is_viewer=True)
    connection = handshake.finish(connect(address, handshake.offer(), buffer_bytes))
    connection.sendall(hello() + requests)
    return connection


def read_to_end(connection: socket.socket | noise.Sealed) -> bytes:
    received = bytearray()
    with connection:
        try:
            while piece := connection.recv(1 << 16):
                received += piece
        except ConnectionResetError:
            pass
    return bytes(received)

"""The link's encryption as the manual describes it, on dissononce's implementation of Noise."""

import hashlib
import socket
from typing import Any

from dissononce.cipher.chachapoly import ChaChaPolyCipher  # type: ignore[import]
from dissononce.dh.x25519.x25519 import X25519DH  # type: ignore[import]
from dissononce.exceptions.decrypt import DecryptFailedException  # type: ignore[import]
from dissononce.hash.sha256 import SHA256Hash  # type: ignore[import]
from dissononce.processing.handshakepatterns.interactive import NN  # type: ignore[import]
from dissononce.processing.impl.cipherstate import CipherState  # type: ignore[import]
from dissononce.processing.impl.handshakestate import HandshakeState  # type: ignore[import]
from dissononce.processing.impl.symmetricstate import SymmetricState  # type: ignore[import]
from dissononce.processing.modifiers.psk import PSKPatternModifier  # type: ignore[import]

OFFER, ANSWER, WRONG_KEY, HAS_NO_KEY, IS_FULL, OTHER_VERSION = (
    b"\x89MTRACE\n\x40" + bytes([message]) for message in range(6))
OPENING_BYTES = len(OFFER) + 48
TAG_BYTES = 16


def read(connection: "socket.socket | Sealed", count: int) -> bytes:
    """Returns fewer bytes only if the other side closes."""
    received = b""
    while len(received) < count and (part := connection.recv(count - len(received))):
        received += part
    return received


class Sealed:
    """Stands in for a socket once the handshake is done."""

    def __init__(self, connection: socket.socket, sending: Any, receiving: Any) -> None:
        self.socket = connection
        self._sending, self._receiving = sending, receiving
        self._unread = b""

    def frame(self, text: bytes) -> bytes:
        return b"".join(self._sending.encrypt_with_ad(b"", message)
                        for message in (len(text).to_bytes(2, "big"), text))

    def sendall(self, data: bytes) -> None:
        self.socket.sendall(b"".join(
            self.frame(data[start:start + 8192]) for start in range(0, len(data), 8192)))

    def _open(self, count: int) -> bytes:
        sealed = read(self.socket, count + TAG_BYTES)
        return bytes(self._receiving.decrypt_with_ad(b"", sealed)) if sealed else b""

    def recv(self, count: int) -> bytes:
        if not self._unread and (length := self._open(2)):
            self._unread = self._open(int.from_bytes(length, "big"))
        taken, self._unread = self._unread[:count], self._unread[count:]
        return taken

    def __enter__(self) -> "Sealed":
        return self

    def __exit__(self, *_: object) -> None:
        self.socket.close()


class Handshake:
    def __init__(self, key: str, is_viewer: bool) -> None:
        self._state = HandshakeState(
            SymmetricState(CipherState(ChaChaPolyCipher()), SHA256Hash()), X25519DH())
        shared = hashlib.sha256(f"memtrace key {key}".encode()).digest()
        self._state.initialize(PSKPatternModifier(0).modify(NN.NNHandshakePattern()), is_viewer,
                               OFFER, psks=[shared])

    def offer(self) -> bytes:
        message = bytearray()
        self._state.write_message(b"", message)
        return OFFER + message

    def finish(self, connection: socket.socket) -> Sealed:
        answer = read(connection, OPENING_BYTES)
        assert answer.startswith(ANSWER), answer
        sending, receiving = self._state.read_message(answer[len(ANSWER):], bytearray())
        return Sealed(connection, sending, receiving)

    def answer(self, connection: socket.socket) -> Sealed:
        """Raises ConnectionError unless the viewer's offer has the key."""
        offer = read(connection, OPENING_BYTES)
        if len(offer) < OPENING_BYTES or not offer.startswith(OFFER):
            raise ConnectionError(f"{offer!r} is not an offer")
        try:
            self._state.read_message(offer[len(OFFER):], bytearray())
        except DecryptFailedException as error:
            raise ConnectionError("the viewer has another key") from error
        message = bytearray()
        receiving, sending = self._state.write_message(b"", message)
        connection.sendall(ANSWER + message)
        return Sealed(connection, sending, receiving)

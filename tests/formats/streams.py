"""Captures with names and lengths that no program at hand would give."""

import stream

HOSTILE = ('(1) </title></svg></pre><script>alert("x")</script> id="a" url(#b) &amp; \\ \n'
           "fn=x \x1b[31m\uffff")


def with_names(capture: bytes, names: dict[int, str]) -> bytes:
    """Names addresses of module 1, as `memview pack` does."""
    texts = [name.encode() for name in names.values()]
    strings = b"".join(stream.varints(len(text)) + text for text in texts)
    rows = b"".join(stream.varints(address, 1, 0, 1, number, 0, 0)
                    for number, address in enumerate(names, 1))
    return (stream.HEADER + stream.chunk(24, strings)
            + stream.chunk(25, stream.varints(1, 3, 0) + rows) + capture[len(stream.HEADER):])


def hostile() -> bytes:
    """Has a peak of 5,100 bytes, and a mark."""
    return with_names(
        stream.opening(HOSTILE, "/absent/" + HOSTILE) + stream.record(12, 0, 500, HOSTILE[:40])
        + stream.small_capture()[len(stream.opening()):], {0x10: "main", 0x30: HOSTILE})


def sawtooth(seconds: int) -> bytes:
    """The same shape, however long it lasts: ten samples a second."""
    parts = [stream.opening(), stream.events(1, 1, stream.allocate(0, 1000))]
    steps = 10 * seconds
    parts += [stream.sample(1, 100 * (i + 1), 1000 + 10000 * (10 * i % steps) // steps)
              for i in range(steps)]
    return b"".join(parts) + stream.END

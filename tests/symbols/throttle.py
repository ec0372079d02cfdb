"""Copies standard input to standard output at 10 kB/s, like a serial line."""

import os
import time

while data := os.read(0, 500):
    time.sleep(len(data) / 10_000)
    os.write(1, data)

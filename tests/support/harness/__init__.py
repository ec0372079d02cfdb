"""Runs one test function on every kind of machine. docs/internals/testing.md shows how."""

from .capture import Capture, memview
from .job import Job, Result, wait_until
from .paths import BUILD, MEMVIEW, PROGRAMS, SOURCE, WORKLOADS
from .target import Target

__all__ = [
    "BUILD", "MEMVIEW", "PROGRAMS", "SOURCE", "WORKLOADS",
    "Capture", "Job", "Result", "Target", "memview", "wait_until",
]

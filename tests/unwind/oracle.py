"""Compares the rules that the unwinder derives with those that the compiler wrote down.

To see the mistakes in one file: oracle.py ABI TRIPLET FILE [code|interrupted|table]
"""

import os
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from binary import Binary, Rule


@dataclass
class Score:
    right: int = 0
    other_base: int = 0  # Those of `right` that count from sp where the compiler has fp, or back.
    mistakes: list[str] = field(default_factory=list)
    excluded: Counter[str] = field(default_factory=Counter)

    @property
    def compared(self) -> int:
        return self.right + len(self.mistakes)

    @property
    def share(self) -> float:
        return self.right / self.compared

    def add(self, other: "Score") -> None:
        self.right += other.right
        self.other_base += other.other_base
        self.mistakes += other.mistakes
        self.excluded += other.excluded

    def __str__(self) -> str:
        excluded = ", ".join(f"{count} {why}" for why, count in self.excluded.most_common())
        return (f"{len(self.mistakes)} wrong of {self.compared} ({self.share:.3%} right, "
                f"{self.other_base} by the other base); left out: {excluded or 'none'}")


def derive(binary: Binary, mode: str, addresses: list[int]) -> list[list[Rule]]:
    """The unwinder's rules for each address, most trusted first."""
    tool = Path(os.environ["MT_BUILD_DIR"]) / "tests/unwind/derive-rules"
    command = [str(tool), binary.abi, mode, str(binary.path), *binary.program_headers()]
    done = subprocess.run(command, input="".join(f"{address}\n" for address in addresses),
                          check=True, capture_output=True, text=True, timeout=600)
    return [[Rule(*rule.partition(" ")[::2]) for rule in line.split(";")[:-1]]
            for line in done.stdout.splitlines()]


def is_other_base(derived: list[Rule], expected: Rule) -> bool:
    """Where a function has a frame pointer but sp never moves, either can be the base. The
    analyser then gives its frame both ways, and the second must be the compiler's."""
    return (derived[1:2] == [expected] and derived[0].slots == expected.slots
            and derived[0].cfa[:2] != expected.cfa[:2])


def same_frame(derived: Rule, expected: Rule) -> bool:
    """In a prologue or epilogue a value can be in its register and its slot at once."""
    slots, wanted = set(derived.slots.split()), set(expected.slots.split())
    return derived.cfa == expected.cfa and (slots <= wanted or wanted <= slots)


def judge(binary: Binary, mode: str = "code", stride: int = 1) -> Score:
    """Only the first rule counts, though at run time a wrong one is usually caught."""
    interrupted = mode == "interrupted"
    addresses = (binary.interruptible_addresses(stride) if interrupted
                 else binary.return_addresses()[::stride])
    mode_bit = binary.abi not in ("x86_64", "i686")
    score = Score()
    for address, derived in zip(addresses, derive(binary, mode, addresses), strict=True):
        expected = binary.rule_at(address if interrupted else (address & ~mode_bit) - 1)
        if isinstance(expected, str):
            score.excluded[expected] += 1
        elif not interrupted and not expected.slots.startswith("ra"):
            score.excluded["return address not saved"] += 1
        elif mode == "table" and not derived:
            score.excluded["not in a loaded table"] += 1
        elif derived[:1] == [expected] or (interrupted and derived
                                           and same_frame(derived[0], expected)):
            score.right += 1
        elif is_other_base(derived, expected):
            score.right += 1
            score.other_base += 1
        else:
            found = " | ".join(" ".join(rule) for rule in derived[:3])
            place = f"{binary.path.name} {address:x} {binary.function_at(address - 2)}"
            score.mistakes.append(f"{place}: {' '.join(expected)}, not {found or 'nothing'}")
    return score


if __name__ == "__main__":
    abi, triplet, file, chosen, *_ = *sys.argv[1:], "code"
    result = judge(Binary(Path(file), abi, triplet), chosen)
    print(*result.mistakes, result, sep="\n")

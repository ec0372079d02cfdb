"""Measures how well functions are told apart in a stripped file, against its symbols.

Usage: MT_BUILD_DIR=BUILD PYTHONPATH=../support python3 starts.py ARCH TRIPLET FILE [DEBUG-FILE]
"""

import bisect
import re
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from elf import run
from resolver import Module, resolve

CALL = r"(?:call|blx?|jalr?|jalx|bal)\s"

# Under its function's usual start; a few bytes before that function; under a second start; with
# its own address; or under another function's start.
OUTCOMES = "grouped", "early", "apart", "unknown", "merged"


def list_returns(file: Path, arch: str, triplet: str, thumb_starts: set[int],
                 starts: list[int]) -> list[int]:
    rows = re.findall(r"^ *(\w+):\t[\w ]+\t(.*)", run(f"{triplet}-objdump", "-dw", file), re.M)
    returns = []
    for i, (_, text) in enumerate(rows[:-2]):
        if re.match(CALL, text):
            address = int(rows[i + 1 + arch.startswith("mips")][0], 16)
            owner = starts[bisect.bisect_left(starts, address) - 1]
            returns.append(address | (owner in thumb_starts))
    return returns


def measure_starts(arch: str, triplet: str, file: Path, debug: Path) -> Counter[str]:
    """Sorts the calls that have no exported name by what becomes of them."""
    functions = {}
    for row in run("readelf", "-sW", debug).splitlines():
        if found := re.match(r" *\d+: (\w+) +([1-9]\w*) FUNC .* (\d+) (\S+)", row):
            functions[int(found[1], 16)] = int(found[2], 0), found[4].removesuffix(".cold")
    mask = ~1 if arch.startswith(("arm", "mips")) else -1
    thumb_starts = {start & mask for start in functions if start != start & mask}
    functions = {start & mask: value for start, value in functions.items()}
    starts = sorted(functions)
    with tempfile.TemporaryDirectory() as folder:
        whole, stripped = Path(folder, "whole"), Path(folder, "stripped")
        whole.write_bytes(file.read_bytes())
        if debug != file:
            run("eu-unstrip", file, debug, "-o", whole)
        run(f"{triplet}-strip", "-R", ".note.gnu.build-id", "-R", ".gnu_debuglink", file,
            "-o", stripped)
        returns = list_returns(whole, arch, triplet, thumb_starts, starts)
        chains = resolve(Module.of(stripped, arch), returns, "--return", "--starts")[1]

    calls = []
    for address, [location] in zip(returns, chains, strict=True):
        owner = starts[bisect.bisect_left(starts, address & mask) - 1]
        if not location.function and 0 < (address & mask) - owner <= functions[owner][0]:
            calls.append((owner, location.line))
    found_for: dict[int, Counter[int]] = defaultdict(Counter)
    for owner, start in calls:
        found_for[owner][start] += bool(start)

    def judge(owner: int, start: int) -> str:
        if not start:
            return "unknown"
        other = starts[bisect.bisect_right(starts, start) - 1]
        if functions[other][1] != functions[owner][1]:
            return "merged" if start == other or found_for[other][start] else "early"
        return "grouped" if start == found_for[owner].most_common(1)[0][0] else "apart"
    return Counter(judge(*call) for call in calls)


def main(arch: str, triplet: str, file: str, debug: str = "") -> None:
    outcomes = measure_starts(arch, triplet, Path(file), Path(debug or file))
    print(outcomes.total(), "calls:", *(f"{name} {outcomes[name] / outcomes.total():.2%}"
                                        for name in OUTCOMES))


if __name__ == "__main__":
    main(*sys.argv[1:])

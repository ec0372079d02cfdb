"""What binutils say about an ELF file: its instructions, and the compiler's rule for each."""

import bisect
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple


@dataclass(frozen=True)
class Family:
    """An instruction set family. Registers have the names that readelf gives them."""

    call: str
    sp: tuple[str, ...]
    fp: tuple[tuple[str, ...], ...]
    delayed: str = "$^"


CONDITION = "(eq|ne|cs|cc|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)?"
X86 = Family(r"((notrack|addr32|data16|rex.W) +)*call", ("rsp", "esp"), (("rbp", "ebp"),))
MIPS = Family(r"(jal[sx]?|jalr[cs]?|bals?)\s", ("r29",), (("r30",), ("r17",)),
              r"(j|jr|jal[sx]?|jalrs?)\s|b(?!reak|c\s|eqzc|nezc)")
FAMILIES = {
    "x86_64": X86,
    "i686": X86,
    "aarch64": Family(r"blr?\s", ("sp",), (("x29",),)),
    "arm": Family(rf"blx?{CONDITION}\s", ("r13",), (("r11",), ("r7",))),
}


class Instruction(NamedTuple):
    address: int  # With the mode bit.
    size: int
    text: str


class Rule(NamedTuple):
    """In the words of derive-rules: "sp+16" and "ra-4 fp0-8"."""

    cfa: str
    slots: str


class Row(NamedTuple):
    """A line of readelf's table. Few are ever looked at, so they are parsed only then."""

    columns: list[str]
    text: str


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True, timeout=300).stdout


def is_impossible(row: str) -> bool:
    """Some of glibc's i686 assembly keeps two registers in one slot, or pops its caller."""
    slots = re.findall(r"c-\d+", row)
    return len(slots) > len(set(slots)) or bool(re.search(r"sp(\+0|-\d+) .* c-\d+ *$", row))


class Binary:
    def __init__(self, path: Path, abi: str, triplet: str) -> None:
        self.path = path
        self.abi = abi
        self.triplet = triplet
        self.family = FAMILIES.get(abi, MIPS)
        self.functions: list[tuple[int, str]] = []
        self._rows: list[tuple[int, int, Row | str]] = []
        self._is_micromips = "micromips" in output_of("readelf", "-h", path)
        self._read_frames()
        self.instructions = self._disassemble()

    def rule_at(self, address: int) -> Rule | str:
        """The compiler's rule, or why there is none to compare with."""
        index = bisect.bisect_right(self._rows, address, key=lambda row: row[0]) - 1
        if index < 0 or address >= self._rows[index][1]:
            return "no frame description"
        row = self._rows[index][2]
        return row if isinstance(row, str) else self._parse_row(*row)

    def function_at(self, address: int) -> str:
        return self.functions[bisect.bisect_right(self.functions, (address + 1, "")) - 1][1]

    def return_addresses(self) -> list[int]:
        call = re.compile(self.family.call)
        found = []
        for index, (address, size, text) in enumerate(self.instructions[:-1]):
            if not call.match(text):
                continue
            after = address + size
            if self._has_delay_slot(address, text):
                after += self.instructions[index + 1].size
            reads_pc = self.abi != "x86_64" and re.match(rf"(bals?|call)\s+{after:x} ", text)
            if not reads_pc:
                found.append(after)
        return found

    def interruptible_addresses(self, stride: int) -> list[int]:
        """The kernel reports a delay slot as its branch, and padding never runs."""
        padding = re.compile(r"nop|^xchg +%ax,%ax|^lea .*%e[sd]i.*%e[sd]i$")
        found = []
        for index in range(0, len(self.instructions), stride):
            address, _, text = self.instructions[index]
            before = self.instructions[index - 1]
            if not padding.search(text) and not self._has_delay_slot(before.address, before.text):
                found.append(address)
        return found

    def program_headers(self) -> list[str]:
        """The arguments that describe the file to derive-rules."""
        tables, segments = ["0", "0", "0"], []
        for line in output_of("readelf", "-lW", self.path).splitlines():
            match line.split():
                case ["LOAD", offset, address, _, size, *_]:
                    segments += [offset, address, size]
                case ["GNU_EH_FRAME", _, address, *_]:
                    tables[0] = address
                case ["EXIDX" | "ARM_EXIDX", _, address, _, size, *_]:
                    tables[1:] = [address, size]
        return tables + segments

    def _has_delay_slot(self, address: int, text: str) -> bool:
        is_mips16_branch = address & 1 and text.startswith("b") and not self._is_micromips
        return bool(re.match(self.family.delayed, text)) and not is_mips16_branch

    def _compressed_functions(self) -> set[int]:
        """Where Thumb, MIPS16 and microMIPS functions start."""
        found = set()
        for line in output_of("readelf", "-sW", self.path).splitlines():
            if " FUNC " in line and self.abi not in ("x86_64", "i686"):
                address = int(line.split()[1], 16)
                if address & 1 or "[MIPS16]" in line or "[MICROMIPS]" in line:
                    found.add(address & ~1)
        return found

    def _disassemble(self) -> list[Instruction]:
        compressed = self._compressed_functions()
        width = ["--insn-width=15"] if self.family is X86 else []
        listing = output_of(f"{self.triplet}-objdump", "-dz", *width, self.path)
        found = []
        mode = 0
        for line in listing.splitlines():
            fields = line.split("\t", 2)
            if len(fields) == 3 and not fields[2].startswith("."):
                code = fields[1].strip()
                if self.abi == "arm":
                    mode = len(code) != 8
                size = len(code.replace(" ", "")) // 2
                found.append(Instruction(int(fields[0][:-1], 16) | mode, size, fields[2]))
            elif line.endswith(">:") and "<$" not in line:  # microMIPS keeps its local labels.
                address = int(line.split()[0], 16)
                self.functions.append((address, line.split("<")[1][:-2]))
                mode = address & ~1 in compressed
        return found

    def _read_frames(self) -> None:
        listing = subprocess.run(["readelf", "-wNF", self.path], capture_output=True, text=True,
                                 timeout=300).stdout
        initial: dict[str, Row | str] = {}
        for entry in listing.split("\n\n"):
            head, *table = entry.strip().splitlines() or [""]
            columns = table[0].split()[2:] if table else []
            rows: list[tuple[int, Row | str]] = [(int(row.partition(" ")[0], 16), Row(columns, row))
                                                 for row in table[1:]]
            if " CIE " in head and rows:
                initial[head.split()[0]] = rows[-1][1]
            elif found := re.search(r" FDE cie=(\w+) pc=(\w+)\.\.(\w+)", head):
                start, end = int(found[2], 16), int(found[3], 16)
                rows = rows or [(start, initial.get(found[1], "no frame description"))]
                if self.abi == "i686" and any(map(is_impossible, table[1:])):
                    rows = [(start, "frame description contradicts itself")]
                ends = [address for address, _ in rows[1:]] + [end]
                if start > 1:  # The linker leaves those of discarded functions at 0.
                    self._rows += [(a, b, rule) for (a, rule), b in zip(rows, ends) if a < b]
        self._rows.sort(key=lambda row: row[0])

    def _parse_row(self, columns: list[str], row: str) -> Rule | str:
        _, cfa, *cells = re.sub(r" \(\w+\)", "", row).split()
        base, _, offset = cfa.partition("+")
        names = {name: f"fp{i}" for i, fp in enumerate(self.family.fp) for name in fp}
        names |= dict.fromkeys(self.family.sp, "sp")
        if base not in names:
            return "frame address in another register"
        places = {names.get(column, column): cell for column, cell in zip(columns, cells)}
        if places.get("ra", "u")[0] not in "cus":
            return "return address in another register"
        skew = 4 if self.abi == "mipsn32" else 0
        slots = [f"{name}{int(places[name][1:]) + skew:+}" for name in ("ra", "fp0", "fp1")
                 if places.get(name, "").startswith("c")]
        return Rule(f"{names[base]}{int(offset):+}", " ".join(slots))

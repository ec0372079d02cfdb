"""The ways in which the tests compile code for each ABI."""

import subprocess
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Variant:
    abi: str  # A name in abis.h.
    triplet: str
    flags: str = ""
    has_clang: bool = True

    def compile(self, compiler: str, source: Path, flags: list[str], output: Path) -> Path:
        """Builds a program that has .debug_frame, and no unwind tables."""
        gcc = [f"{self.triplet}-gcc", *self.flags.split()]
        target = self.triplet
        if "n32" in self.abi or self.abi == "mips64":
            target = target.replace("mips", "mips64").replace("gnu", "gnuabi64")
        front = gcc if compiler == "gcc" else ["clang", f"--target={target}", *self.flags.split(),
                                               f"-isystem/usr/{self.triplet}/include"]
        unit = output.with_suffix(".o")
        subprocess.run([*front, "-c", "-w", "-g1", "-fno-asynchronous-unwind-tables",
                        "-fno-unwind-tables", *flags, source, "-o", unit], check=True, timeout=300)
        subprocess.run([*gcc, "-pie" if "-fPIC" in flags else "-no-pie", unit, "-o", output],
                       check=True, timeout=300)
        return output


VARIANTS = {
    "armhf": Variant("arm", "arm-linux-gnueabihf", "-mthumb"),
    "armhf-a15": Variant("arm", "arm-linux-gnueabihf", "-mthumb -mcpu=cortex-a15 -mfpu=neon"),
    "armhf-a15-arm": Variant("arm", "arm-linux-gnueabihf", "-marm -mcpu=cortex-a15 -mfpu=neon"),
    "armel": Variant("arm", "arm-linux-gnueabi"),
    "armel-thumb1": Variant("arm", "arm-linux-gnueabi", "-mthumb -march=armv5te"),
    "aarch64": Variant("aarch64", "aarch64-linux-gnu", "-mbranch-protection=standard"),
    "mipsel": Variant("mipsel", "mipsel-linux-gnu"),
    "mips": Variant("mips", "mips-linux-gnu"),
    "mips16": Variant("mips", "mips-linux-gnu", "-mips16 -minterlink-mips16", has_clang=False),
    "mipsn32": Variant("mipsn32", "mips-linux-gnu", "-mabi=n32"),
    "mipsn32el": Variant("mipsn32el", "mipsel-linux-gnu", "-mabi=n32"),
    "mips64": Variant("mips64", "mips-linux-gnu", "-mabi=64"),
    "mips64el": Variant("mips64el", "mips64el-linux-gnuabi64"),
    "x86_64": Variant("x86_64", "x86_64-linux-gnu"),
    "i686": Variant("i686", "i686-linux-gnu"),
    "micromips": Variant("mips", "mips-linux-gnu", "-mmicromips"),
    "micromipsel": Variant("mipsel", "mipsel-linux-gnu", "-mmicromips -minterlink-compressed",
                           has_clang=False),
}

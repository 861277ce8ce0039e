#!/usr/bin/env python3
"""Makes small changes to AMp's station in Rust, one at a time, and counts those that `rendez drive` catches."""

import argparse
import json
import random
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
STATION = ROOT / "examples/amp-station"
FILES = ["membership.rs", "queue.rs", "station.rs", "transmission.rs"]

# Each pattern, with what it becomes. The last drops a statement.
OPERATORS = [
    (" == ", " != "),
    (" != ", " == "),
    (" && ", " || "),
    (r" \|\| ", " && "),
    (" < ", " <= "),
    (" <= ", " < "),
    (" > ", " >= "),
    (" >= ", " > "),
    (r" \+ 1\b", ""),
    (r"\btrue\b", "false"),
    (r"\bfalse\b", "true"),
    (r"!(?=self|is_|yes)", ""),
    (r"^ +(self|monitor|emission|missing|voters)\.[^{]*;$", ""),
]


class Mutation(NamedTuple):
    file: str
    line: int
    old: str
    new: str


def mutations() -> Iterator[Mutation]:
    for file in FILES:
        for number, line in enumerate((STATION / "src" / file).read_text().splitlines()):
            if line.lstrip().startswith("//"):
                continue
            for pattern, replacement in OPERATORS:
                for found in re.finditer(pattern, line):
                    yield Mutation(file, number, line, line[: found.start()] + replacement + line[found.end() :])


def build(mutation: Mutation, folder: Path, binary: Path) -> bool:
    """Whether the changed station compiles."""
    shutil.copytree(STATION / "src", folder / "src", dirs_exist_ok=True, copy_function=shutil.copy)
    lines = (folder / "src" / mutation.file).read_text().splitlines()
    lines[mutation.line] = mutation.new
    (folder / "src" / mutation.file).write_text("\n".join(lines))
    if subprocess.run(["cargo", "build"], cwd=folder, capture_output=True).returncode != 0:
        return False
    shutil.copy(folder / "target/debug/amp-station", binary)
    return True


def set_up(folder: Path) -> None:
    """A package of its own with the station's dependencies, which are optimised so that the station answers quickly."""
    _, dependencies = (STATION / "Cargo.toml").read_text().split("[dependencies]")
    package = '[package]\nname = "amp-station"\nedition = "2024"\n'
    profile = '[profile.dev]\ndebug = false\n[profile.dev.package."*"]\nopt-level = 2\n'
    (folder / "Cargo.toml").write_text(f"{package}{profile}[dependencies]{dependencies}")
    shutil.copy(ROOT / "Cargo.lock", folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=lambda path: Path(path).resolve())
    parser.add_argument("--count", type=int, default=60, help="how many mutants, drawn at random")
    parser.add_argument("--seed", type=int, default=1, help="for drawing them")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="where the mutants stay, for a closer look")
    args = parser.parse_args()

    candidates = list(mutations())
    random.Random(args.seed).shuffle(candidates)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        set_up(folder)
        kept = (args.keep or folder / "mutants").resolve()
        kept.mkdir(parents=True, exist_ok=True)

        results: list[bool] = []
        while candidates and len(results) < args.count:
            mutation = candidates.pop()
            mutant = kept / f"mutant-{len(results) + 1}"
            if not build(mutation, folder, mutant):
                continue
            drive = [args.binary, "drive", STATION / "bench.rdz", "--of", "station[2]", "--json", "--", mutant]
            run = json.loads(subprocess.run(drive, cwd=folder, capture_output=True).stdout)["runs"][0]
            results.append(not run["conforms"])

            verdict = f"caught after {run['steps']} steps" if results[-1] else "ESCAPES"
            change = mutation.new.strip() or f"without {mutation.old.strip()}"
            print(f"{mutant.name:10} {verdict:26} {mutation.file}:{mutation.line + 1}: {change}", flush=True)
    print(f"{sum(results)} of {len(results)} caught")


if __name__ == "__main__":
    main()

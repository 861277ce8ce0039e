"""Times the zone engine: against TChecker, and at larger constants."""

import os
import re
import subprocess
from pathlib import Path

from timing import SCENARIOS, Bench, mean

# For each of TChecker's generators: the size, and the zones that it stores.
CLASSICS = {"fischer": (9, 81035), "csmacd": (10, 144898), "fddi": (10, 459)}

# None of these has a CTL claim.
STUDIES = {
    "CSMA/CD": "timed/csmacd.scn -D N=13",
    "BRP": "timed/brp.scn -D N=200",
    "WTP": "wtp/bearers.scn --scenario fresh_id",
    "LUNAR": "lunar/paper.scn --scenario timed",
    "AMp": "amp/join.scn --scenario crash_during_join",
}


def in_scenarios(line: str) -> list[str]:
    file, *flags = line.split()
    return [str(SCENARIOS / file), *flags]


def verify(bench: Bench, engine: str, *arguments: str) -> list[str]:
    return [bench.binary, "verify", *arguments, "--engine", engine, "--threads", "1", "--json"]


def tchecker(bench: Bench) -> None:
    """against TChecker, one thread, no symmetry; needs tck-reach on the path, and TCHECKER set to its sources"""
    if "TCHECKER" not in os.environ:
        print("skipped: TCHECKER is not set")
        return

    ratios = []
    for name, (size, zones) in CLASSICS.items():
        generator = Path(os.environ["TCHECKER"]).resolve() / "examples" / f"{name}.sh"
        model = Path(bench.folder) / f"{name}.tck"
        model.write_bytes(subprocess.run(["bash", generator, str(size)], check=True, capture_output=True).stdout)
        arguments = in_scenarios(f"timed/{name}.scn --scenario safety -D N={size} --reduce dead")
        ours, theirs = bench.medians(
            verify(bench, "zones", *arguments), ["tck-reach", "-a", "aLU-covreach", str(model)]
        )
        if re.findall(r"STORED_STATES (\d+)", theirs.output) != [str(zones)]:
            raise SystemExit(f"TChecker should store {zones} zones for {name}:\n{theirs.output}")

        ratios.append(theirs.seconds / ours.seconds)
        print(
            f"{name:8} rendez {ours.count():7,} zones {ours.seconds:5.2f} s"
            f"   TChecker {zones:7,} zones {theirs.seconds:5.2f} s   speed {ratios[-1]:.1f}"
        )
    print(f"speed: {mean(ratios)}")


def constants(bench: Bench) -> None:
    """zones with every time constant multiplied by 100, one thread"""
    for name, line in STUDIES.items():
        plain, scaled = bench.medians(
            *(verify(bench, "zones", *in_scenarios(line), "-D", f"Scale={scale}") for scale in (1, 100))
        )
        ratio = scaled.seconds / plain.seconds
        print(f"{name:8} {plain.seconds:5.2f} s, and {scaled.seconds:5.2f} s: {ratio:.2f} times as long")

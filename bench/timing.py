"""The benchmark models, and the timing of commands."""

import json
import statistics
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
SCENARIOS = HERE.parent / "scenarios"
SWEEP = SCENARIOS / "lunar/sweep.scn"


class Model(NamedTuple):
    name: str
    constants: str
    states: int
    pan_flags: str
    safety_claims: str = ""
    # The reductions with which rendez has the same graph as the peers.
    reduce: str = "none"

    def arguments(self) -> list[str]:
        return [str(HERE / self.name / "model.scn"), *self.constants.split()]


USUAL = {
    model.name: model
    for model in (
        Model("philosophers", "-D N=14", 4782968, "-w24 -m4400000", "exclusion ReleasedByHolder"),
        Model("pipeline", "-D N=8", 5764801, "-w24 -m5100000", "bounded InOrder"),
        Model("gbn", "-D W=6 -D C=5", 4197809, "-w24 -m500000", "acks_in_window Cumulative"),
        Model("twopc", "-D N=8", 2225660, "-w23 -m100", "agreement VetoCounts"),
        Model("fischer", "-D N=7 -D K=3", 3575003, "-w23 -m2000", "exclusion TakesTurns"),
    )
}

# Chosen to defeat the design of rendez, and so kept out of the means.
HARD = {
    model.name: model
    for model in (
        Model("bridge", "-D Hosts=5", 2402722, "-w23 -m900000"),
        Model("ring", "-D N=48", 2708328, "-w23 -m650000"),
    )
}


# Raft. Its Promela clears a value once it is dead, and it has no model for Rumur.
FIGURE8 = Model("figure8", "", 4328472, "-w23 -m200", reduce="dead")


class Cost(NamedTuple):
    output: str
    seconds: float
    peak_bytes: float

    def count(self, key: str = "states") -> int:
        """A count from the JSON report of rendez."""
        return int(json.loads(self.output)["runs"][0][key])


class Bench(NamedTuple):
    binary: str
    runs: int
    folder: str
    only: list[str]

    def chosen(self, models: dict[str, Model]) -> list[Model]:
        return [model for model in models.values() if not self.only or model.name in self.only]

    def rendez(self, job: str, *arguments: str, threads: int = 1, reduce: str = "none") -> list[str]:
        return [self.binary, job, *arguments, "--threads", str(threads), "--reduce", reduce, "--json"]

    def timed(self, command: list[str], exit_code: int = 0) -> Cost:
        """What one run cost. It must end with `exit_code`."""
        started = time.perf_counter()
        done = subprocess.run(["/usr/bin/time", "-f", "%M", *command], cwd=self.folder, text=True, capture_output=True)
        seconds = time.perf_counter() - started
        if done.returncode != exit_code:
            raise SystemExit(f"{' '.join(command)} exited with {done.returncode}:\n{done.stderr}")
        return Cost(done.stdout, seconds, int(done.stderr.split()[-1]) * 1024)

    def medians(self, *commands: list[str], exit_code: int = 0) -> list[Cost]:
        """The median cost of each. They take turns, so that a slow spell of the machine hits all."""
        rounds = [[self.timed(command, exit_code) for command in commands] for _ in range(self.runs)]
        return [median(list(costs)) for costs in zip(*rounds, strict=True)]


def median(costs: list[Cost]) -> Cost:
    seconds = statistics.median(cost.seconds for cost in costs)
    return Cost(costs[0].output, seconds, statistics.median(cost.peak_bytes for cost in costs))


def claims(*names: str) -> list[str]:
    return [word for name in names for word in ("--claim", name)]


def mean(ratios: list[float]) -> str:
    return f"{statistics.geometric_mean(ratios):.2f} in the mean, from {min(ratios):.2f} to {max(ratios):.2f}"

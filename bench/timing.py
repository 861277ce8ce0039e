"""The benchmark models, and the timing of one command."""

import subprocess
import time
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent


class Model(NamedTuple):
    constants: str
    states: int
    pan_flags: str

    def arguments(self, name: str) -> list[str]:
        return [str(HERE / name / "model.scn"), *self.constants.split()]


class Cost(NamedTuple):
    seconds: float
    peak_bytes: float


MODELS = {
    "philosophers": Model("-D N=14", 4782968, "-w24 -m4400000"),
    "pipeline": Model("-D N=8", 5764801, "-w24 -m5100000"),
    "gbn": Model("-D W=6 -D C=5", 4197809, "-w24 -m500000"),
    "twopc": Model("-D N=8", 2225660, "-w23 -m100"),
    "fischer": Model("-D N=7 -D K=3", 3575003, "-w23 -m2000"),
}


def timed(command: list[str], folder: str, exit_code: int = 0) -> tuple[str, Cost]:
    """The command's output and what it cost. It must end with `exit_code`."""
    started = time.perf_counter()
    done = subprocess.run(["/usr/bin/time", "-f", "%M", *command], cwd=folder, text=True, capture_output=True)
    seconds = time.perf_counter() - started
    if done.returncode != exit_code:
        raise SystemExit(f"{' '.join(command)} exited with {done.returncode}:\n{done.stderr}")
    return done.stdout, Cost(seconds, int(done.stderr.split()[-1]) * 1024)

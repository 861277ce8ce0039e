"""Times rendez against another build of itself, such as the last release."""

import json
from pathlib import Path

from engines import STUDIES
from timing import FIGURE8, HARD, HERE, USUAL, Bench, Cost, claims, mean


def workloads(bench: Bench, scenarios: Path) -> dict[str, list[str]]:
    """The arguments of each command that is timed, by its name."""
    found = {}
    for model in bench.chosen(USUAL | HARD):
        explore = ["explore", *model.arguments()]
        found[f"{model.name}: explore"] = [*explore, "--threads", "1"]
        found[f"{model.name}: explore, 2 threads"] = [*explore, "--threads", "2"]
        if model.safety_claims:
            verify = ["verify", *model.arguments(), *claims(*model.safety_claims.split())]
            found[f"{model.name}: verify safety"] = [*verify, "--threads", "1"]

    if not bench.only or "pipeline" in bench.only:
        liveness = ["verify", *USUAL["pipeline"].arguments(), *claims("flows"), "--reduce", "none"]
        found["pipeline: verify liveness"] = [*liveness, "--threads", "1"]
        found["ten claims: verify"] = ["verify", str(HERE / "ten_claims.scn"), "--threads", "1"]

    if not bench.only or FIGURE8.name in bench.only:
        found["figure8: verify"] = ["verify", *FIGURE8.arguments(), "--threads", "1"]
        found["figure8: verify, 2 threads"] = ["verify", *FIGURE8.arguments(), "--threads", "2"]

    if not bench.only or "lunar" in bench.only:
        found["LUNAR sweep: verify, 2 threads"] = ["verify", str(scenarios / "lunar/sweep.scn"), "--threads", "2"]

    if not bench.only or "amp" in bench.only:
        churn = [str(scenarios / "amp-large/churn.scn"), "--scenario", "everything_at_once"]
        transmission = [str(scenarios / "amp-large/transmission.scn"), "--scenario", "four_stations_two_omissions"]
        found["AMp churn: explore"] = ["explore", *churn, "--threads", "1"]
        # In every build, naming the reductions leaves the work to the explicit engine.
        found["AMp churn: verify"] = ["verify", *churn, "--reduce", "auto", "--threads", "1"]
        found["AMp churn: verify, 2 threads"] = ["verify", *churn, "--reduce", "auto", "--threads", "2"]
        found["AMp transmission: explore, 2 threads"] = ["explore", *transmission, "--threads", "2"]

    for study in STUDIES:
        # An older build has the studies of its day.
        if (not bench.only or study in bench.only) and (scenarios / study).is_dir():
            found[f"study {study}: verify, 2 threads"] = ["verify", str(scenarios / study), "--threads", "2"]
    return found


def states(cost: Cost) -> list[int]:
    return [run["states"] for run in json.loads(cost.output)["runs"]]


def against(bench: Bench, other: str, scenarios: Path) -> None:
    """Prints this build's time and memory as multiples of the other's."""
    times = []
    memories = []
    for name, arguments in workloads(bench, scenarios).items():
        theirs, ours = bench.medians([other, *arguments, "--json"], [bench.binary, *arguments, "--json"])
        times.append(ours.seconds / theirs.seconds)
        memories.append(ours.peak_bytes / theirs.peak_bytes)
        remark = "" if states(ours) == states(theirs) else "  other counts"
        print(
            f"{name:40} {ours.seconds:6.2f} s, {times[-1]:.2f} times;"
            f" {ours.peak_bytes / 2**20:5.0f} MiB, {memories[-1]:.2f} times{remark}"
        )
    print(f"time: {mean(times)}\nmemory: {mean(memories)}")

"""Time and peak memory, of a call or of a process, and the table that shows them."""

import math
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

BIN = Path(__file__).resolve().parents[1] / "build/bin"


@dataclass
class Run:
    seconds: float
    megabytes: float
    result: Any = None
    quality: float = math.nan

    def __str__(self) -> str:
        quality = "" if math.isnan(self.quality) else f"{self.quality:.6g}"
        return f"{self.seconds * 1000:9.1f} ms{self.megabytes:5.0f} MB{quality:>12}"


def _status(key: str) -> float:
    found = re.findall(rf"{key}:\s+(\d+)", Path("/proc/self/status").read_text())
    return int(found[0]) / 1000


def best_of(once: Callable[[], Run]) -> Run:
    """The quickest of up to seven runs; of fewer, the longer they take."""
    runs = [once()]
    while len(runs) < 7 and sum(run.seconds for run in runs) < (0.3 if len(runs) > 2 else 1.5):
        runs.append(once())
    return min(runs, key=lambda run: run.seconds)


def call(job: Callable[[], Any]) -> Run:
    """Memory is how far the call raises this process's resident size."""

    def once() -> Run:
        Path("/proc/self/clear_refs").write_text("5")
        before = _status("VmRSS")
        start = time.perf_counter()
        result = job()
        seconds = time.perf_counter() - start
        return Run(seconds, _status("VmHWM") - before, result)

    return best_of(once)


# A child inherits the peak memory of whatever starts it, so a small process has to.
_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print("\\n", time.perf_counter() - start, usage.ru_maxrss / 1000)
sys.exit(status != 0)
"""


def process(*command: object, times_itself: bool = False) -> Run:
    """The result is what it printed. One that times itself prints only its seconds."""

    def once() -> Run:
        words = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
        done = subprocess.run(words, capture_output=True, text=True)
        if done.returncode != 0:
            raise RuntimeError(f"{command}: {done.stderr}")
        printed, _, figures = done.stdout.rstrip().rpartition("\n")
        seconds, megabytes = figures.split()
        return Run(float(printed if times_itself else seconds), float(megabytes), printed)

    return once() if times_itself else best_of(once)


@dataclass
class Table:
    """Prints each row as it comes. Quality is an accuracy, or else a loss, where less is better."""

    title: str
    ratios: dict[str, list[float]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        print(f"\n## {self.title}\n{'':<46}{'ours':>32}{'peer':>32}{'ratio':>8}")

    def add(
        self,
        name: str,
        ours: Run,
        peer: Run,
        *,
        loss: bool = False,
        slack: float = 0.0,
        group: str = "",
    ) -> None:
        """A row is left out of the mean if its quality is worse by more than `slack`."""
        behind = ours.quality / peer.quality - 1 if loss else peer.quality - ours.quality
        ratio = peer.seconds / ours.seconds
        if not behind > slack:
            self.ratios.setdefault(group, []).append(ratio)
        print(
            f"{name:<46}{ours}{peer}{ratio:7.1f}x{'  worse quality' * (behind > slack)}", flush=True
        )

    def summarize(self) -> None:
        for group, ratios in self.ratios.items():
            mean = statistics.geometric_mean(ratios)
            print(f"{group}: geometric mean of {len(ratios)} {mean:.1f}x, least {min(ratios):.1f}x")

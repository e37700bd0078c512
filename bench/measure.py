"""Time and peak memory, of a call or of a process, and the table that shows them."""

import math
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

BIN = Path(__file__).resolve().parents[1] / "build/bin"


@dataclass
class Run:
    seconds: float
    megabytes: float
    result: Any = None
    quality: float = math.nan

    def is_behind(self, peer: "Run", *, loss: bool = False, slack: float = 0.0) -> bool:
        """Quality is an accuracy, or else a loss, where less is better and `slack` is relative."""
        return (self.quality / peer.quality - 1 if loss else peer.quality - self.quality) > slack

    def __str__(self) -> str:
        quality = "" if math.isnan(self.quality) else f"{self.quality:.6g}"
        return f"{self.seconds * 1000:10.3f} ms{self.megabytes:5.0f} MB{quality:>11}"


def _status(key: str) -> float:
    found = re.findall(rf"{key}:\s+(\d+)", Path("/proc/self/status").read_text())
    return int(found[0]) / 1000


RUNS = 3


def _let_threads_rest() -> None:
    """OpenMP's idle threads spin for 0.2 s, which would take a core from the side that is next."""
    time.sleep(0.25)


def median_of(once: Callable[[], Run], runs: int = RUNS) -> Run:
    """The run with the median time. The memory is the first run's."""
    done = [once() for _ in range(runs)]
    return replace(
        sorted(done, key=lambda run: run.seconds)[runs // 2], megabytes=done[0].megabytes
    )


def call(
    job: Callable[..., Any], prepare: Callable[[], tuple[Any, ...]] = tuple, runs: int = RUNS
) -> Run:
    """Times job(*prepare()). Memory is how far that raises this process's resident size."""

    first = True

    def once() -> Run:
        nonlocal first
        arguments = prepare()
        start = time.perf_counter()
        result = job(*arguments)
        seconds = time.perf_counter() - start
        megabytes = _status("VmHWM") - before if first else 0
        first = False
        return Run(seconds, megabytes, result)

    _let_threads_rest()
    Path("/proc/self/clear_refs").write_text("5")
    before = _status("VmRSS")
    return median_of(once, runs)


# A child inherits the peak memory of whatever starts it, so a small process has to.
_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print("\\n", time.perf_counter() - start, usage.ru_maxrss / 1000)
sys.exit(status != 0)
"""


def process(*command: object, times_itself: bool = False, once: bool = False) -> Run:
    """The result is what it printed. One that times itself prints its seconds first."""

    def run() -> Run:
        words = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
        done = subprocess.run(words, capture_output=True, text=True)
        if done.returncode != 0:
            raise RuntimeError(f"{command}: {done.stderr}")
        printed, _, figures = done.stdout.rstrip().rpartition("\n")
        seconds, megabytes = figures.split()
        if times_itself:
            seconds, _, printed = printed.partition("\n")
        return Run(float(seconds), float(megabytes), printed)

    _let_threads_rest()
    return run() if times_itself or once else median_of(run)


@dataclass
class Table:
    """Prints each row as it comes."""

    title: str
    ratios: dict[str, list[float]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        print(f"\n## {self.title}\n{'':<60}{'ours':>32}{'peer':>32}{'ratio':>8}")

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
        behind = ours.is_behind(peer, loss=loss, slack=slack)
        ratio = peer.seconds / ours.seconds
        if not behind:
            self.ratios.setdefault(group, []).append(ratio)
        print(f"{name:<60}{ours}{peer}{ratio:7.1f}x{'  worse quality' * behind}", flush=True)

    def summarize(self) -> None:
        for group, ratios in self.ratios.items():
            mean = statistics.geometric_mean(ratios)
            print(f"{group}: geometric mean of {len(ratios)} {mean:.1f}x, least {min(ratios):.1f}x")

"""Loads that measure themselves, and how far a profile of one is from that."""

import json
import math
import random
import subprocess
from dataclasses import dataclass

from support import jdks
from support.running import started
from support.workloads import Workload

LOADS = ("periodic", "idle", "bursty", "short", "saturated")
PATTERNS = ("cycle", "mixed", "short")
SITE_CLASSES = (r"Sites\$Small", r"byte\[\]", r"java\.lang\.String\[\]", r"long\[\]", r"int\[\]")
YIELDS = "syscalls:sys_enter_sched_yield"
COLLECTORS = {
    "Serial": jdks.ALL,
    "Parallel": jdks.ALL,
    "G1": jdks.ALL,
    "ConcMarkSweep": (8, 11),
    "Z": jdks.ALL[1:],
    "Shenandoah": jdks.ALL[2:],
}


@dataclass(frozen=True)
class Event:
    activities: tuple  # of Rhythm's
    truth: str  # the name under which Rhythm prints it
    interval: float  # the default, in its unit; 0 if it samples everything
    frames: str = r"Rhythm\.job{}"


EVENTS = {
    "cpu": Event(("compute",), "cpu", 10e6),
    "wall": Event(("compute", "sleep"), "wall", 10e6),
    "offcpu": Event(("sleep",), "offcpu", 0),
    "alloc": Event(("allocate",), "alloc", 512 << 10),
    "lock": Event(("lock",), "lock", 0),
    "lock-owner": Event(("lock",), "lock", 0, r"Partner\.hold{}"),
    "exception": Event(("throw",), "calls", 0),
    "safepoint": Event(("stall",), "safepoint", 1e6),
    YIELDS: Event(("yield",), "calls", 0),
}


def rhythm(load, events, seconds, seed, period_us=None):
    """Without a period, one that suits the load is drawn from the seed."""
    longest = {"idle": 200000, "short": 6000}.get(load, 20000)
    period_us = period_us or random.Random(seed).randint(longest // 4, longest)
    activities = sorted({activity for event in events for activity in EVENTS[event].activities})
    # Which job runs is then on record for every pc, and the loop without polls is compiled when it is needed.
    options = ("-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,Rhythm::*", "-XX:+UseSerialGC")
    options += ("-Xbatch", "-XX:-UseCountedLoopSafepoints") if "stall" in activities else ()
    return Workload(("Rhythm", *map(str, (seconds, seed, load, period_us)), *activities), options)


def sites(pattern, megabytes, seed, collector=None):
    options = ("-XX:+UnlockExperimentalVMOptions", f"-XX:+Use{collector}GC") if collector else ()
    return Workload(("Sites", str(megabytes), str(seed), pattern), ("-Xmx256m", *options))


def run(command, profiler):
    """`profiler` takes a pid, and is a context that yields a list for the profile. Returns that and the truth."""
    with started(command, stdin=subprocess.PIPE) as jvm:
        with profiler(jvm.pid) as result:
            print(file=jvm.stdin, flush=True)
            lines = [line.split(" ", 1) for line in iter(jvm.stdout.readline, "done\n")]
    return result[0], {name: json.loads(amounts) for name, amounts in lines}


@dataclass
class Comparison:
    """The amounts of several jobs or sites."""

    got: list
    due: list

    @property
    def total_ratio(self):
        return sum(self.got) / sum(self.due)

    @property
    def worst_points(self):
        """The largest error of a share."""
        total = sum(self.got) or 1
        return 100 * max(abs(got / total - due / sum(self.due)) for got, due in zip(self.got, self.due))

    def worst_deviations(self, interval):
        """The largest error of an amount, in standard deviations of as many independent samples. The count's
        root is taken, which makes its error normal even where few samples are due."""
        return max(
            2 * abs(math.sqrt(got / interval + 3 / 8) - math.sqrt(due / interval + 3 / 8))
            for got, due in zip(self.got, self.due)
        )


def compare_jobs(profile, truth, name, root=""):
    event = EVENTS[name]
    due = truth[event.truth]
    return Comparison([profile.count(root + event.frames.format(job)) for job in range(len(due))], due)


def compare_sites(profile, truth):
    """A site's bytes count only if they have its class. async-profiler marks a class with a suffix."""
    patterns = (rf"Sites\.site{site};(.*;)?{name}(_\[.\])?$" for site, name in enumerate(SITE_CLASSES))
    return Comparison(list(map(profile.count, patterns)), truth["alloc"])


FROZEN_DEPTH = 300
FROZEN = Workload(
    ("Frozen", str(FROZEN_DEPTH)), ("-Xmx128m", "-XX:+UseSerialGC", "-XX:TLABSize=16k", "-XX:-ResizeTLAB")
)


def count_short_frozen_stacks(profile):
    """Those that pass for whole, and have not every frame under the leaf."""
    return sum(
        value
        for frames, value in profile.stacks
        if "Frozen.leaf" in frames
        and not any(frame.startswith("[broken") for frame in frames)
        and frames.count("Frozen.down") != FROZEN_DEPTH
    )

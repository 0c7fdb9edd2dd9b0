"""How much less work a busy JVM gets done while it is profiled. Stretches with and without take turns in one JVM."""

import contextlib
import statistics
import subprocess
import time

from bench import peer
from support import jdks, running
from support.workloads import simple

TURNS = 7
SECONDS = 1
ALLOCATIONS = (
    "alloc -i 512k",
    "alloc --alloc 512k",
    "+jdk.ObjectAllocationInNewTLAB#enabled=true +jdk.ObjectAllocationInNewTLAB#stackTrace=true",
)
# hotwalk samples allocations more densely at first, until it has enough for their shares.
ALLOCATION_RAMP_SECONDS = 9
EARLY_ALLOCATIONS = ("alloc", None, None)
LOCKS = (
    "lock",
    "lock --lock 0",
    "+jdk.JavaMonitorEnter#enabled=true +jdk.JavaMonitorEnter#stackTrace=true +jdk.JavaMonitorEnter#threshold=0ms",
)
EXCEPTIONS = (
    "exception",
    None,
    "+jdk.JavaExceptionThrow#enabled=true +jdk.JavaExceptionThrow#stackTrace=true",
)
TIMER = "+jdk.ExecutionSample#enabled=true +jdk.ExecutionSample#period="

# For each workload: a row's name, and the event as each of the three profilers takes it.
PLAN = {
    ("javac", 0): {
        "`cpu` at 100 Hz on `Javac`": ("cpu -i 10ms", "cpu -i 10ms", TIMER + "10ms"),
        "`cpu` at 1 kHz on `Javac`": ("cpu -i 1ms", "cpu -i 1ms", TIMER + "1ms"),
        "`cpu` at 10 kHz on `Javac`": ("cpu -i 100us", "cpu -i 100us", None),
        "`alloc` on `Javac`": ALLOCATIONS,
        "`safepoint` on `Javac`": ("safepoint", "cpu --ttsp -i 1ms", None),
        "`page-faults` on `Javac`": ("page-faults", "page-faults", None),
        "`libc:malloc` on `Javac`": ("libc:malloc", "nativemem", None),
    },
    ("alloc", 5): {
        "`alloc` of a loop that only allocates, 5 frames deep": ALLOCATIONS,
        "The same, in the first second of a recording": EARLY_ALLOCATIONS,
    },
    ("alloc", 150): {"The same, 150 frames deep": ALLOCATIONS},
    ("alloc", 5, "-XX:-UseTLAB"): {
        "The same, 5 frames deep with `-XX:-UseTLAB`": ("alloc", *ALLOCATIONS[1:])
    },
    ("lock", 5): {
        "`lock` of two threads that contend, 5 frames deep": LOCKS,
        "`lock-owner` of the same": ("lock-owner", None, None),
    },
    ("lock", 150): {"`lock` of the same, 150 frames deep": LOCKS},
    ("exception", 50): {"`exception` at 5,000 a second, 50 frames deep": EXCEPTIONS},
    ("storm", 50): {"`exception` of a loop that only makes them": EXCEPTIONS},
}


@contextlib.contextmanager
def with_hotwalk(pid, event):
    with running.recording("-e", *event.split(), "-f", "/dev/null", pid) as hotwalk:
        time.sleep(ALLOCATION_RAMP_SECONDS if event == ALLOCATIONS[0] else 0)
        yield
        hotwalk.terminate()
        assert hotwalk.wait() == 0


@contextlib.contextmanager
def between(start, stop):
    subprocess.run(list(map(str, start)), check=True, capture_output=True)
    yield
    subprocess.run(list(map(str, stop)), check=True, capture_output=True)


def with_peer(pid, event):
    return between(
        [peer.ASPROF, "start", "-e", *event.split(), pid], [peer.ASPROF, "stop", "-o", "flat=1", pid]
    )


def with_flight_recorder(pid, event):
    jcmd = [jdks.usual().tool("jcmd"), pid]
    return between(
        [*jcmd, "JFR.start", "name=bench", "settings=none", *event.split()], [*jcmd, "JFR.stop", "name=bench"]
    )


def rate(jvm):
    def read():
        jvm.stdin.write("\n")
        jvm.stdin.flush()
        return list(map(int, jvm.stdout.readline().split()))

    time.sleep(0.2)
    before = read()
    time.sleep(SECONDS)
    after = read()
    return (after[0] - before[0]) / (after[1] - before[1]) * 1e9


def slowdown(jvm, profiler, event):
    ratios, without = [], rate(jvm)
    for _ in range(TURNS):
        with profiler(jvm.pid, event):
            profiled = rate(jvm)
        before, without = without, rate(jvm)
        ratios.append(2 * profiled / (before + without))
    return f"{100 * (1 - statistics.median(ratios)):.1f}%"


def rows():
    # Flight Recorder changes the JVM for good, so it comes last.
    profilers = (with_hotwalk, with_peer if peer.ASPROF else None, with_flight_recorder)
    for (mode, depth, *options), cases in PLAN.items():
        command = simple("Busy", mode, depth).command(
            jdks.usual(), "-XX:FlightRecorderOptions=stackdepth=2048", *options
        )
        with running.started(command, stdin=subprocess.PIPE) as jvm:
            time.sleep(40 if mode == "javac" else 5)
            floor = slowdown(jvm, lambda *_: contextlib.nullcontext(), None)
            columns = [
                [
                    slowdown(jvm, profiler, events[index]) if profiler and events[index] else ""
                    for events in cases.values()
                ]
                for index, profiler in enumerate(profilers)
            ]
        for name, *cells in zip(cases, *columns):
            yield (name if name.startswith("The") else f"Slowdown by {name}", *cells, floor)

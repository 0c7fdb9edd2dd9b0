"""Every event's shares against the program's own clocks and counters, whatever its rhythm."""

import contextlib
import json
import math
import os
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from datetime import datetime
from pathlib import Path

from live.test_jvm_setups import stripped_copy
from support import jdks, perf, readers, running, truth
from support.cases import each
from support.workloads import Workload, simple

# A test fails by chance about once in 100,000 runs.
DEVIATIONS = 5


def recorder(*arguments, **options):
    return lambda pid: running.recorded("--total", *arguments, pid, **options)


class Time(unittest.TestCase):
    """With default options. Other tests would blur the rhythm."""

    runs_alone = True

    @each({"1_ms": 1000, "the_interval": 10000, "an_odd_time": 9871})
    def test_a_job_with_a_period_of(self, period_us):
        workload = truth.rhythm("periodic", ["cpu"], 2.5, period_us, period_us)
        profile, measured = truth.run(workload.command(jdks.usual()), recorder("-e", "cpu,wall"))
        for event in ("cpu", "wall"):
            comparison = truth.compare_jobs(profile, measured, event, rf"^\[{event}\].*")
            self.assertLess(comparison.worst_deviations(10e6), DEVIATIONS, (event, comparison))

    def test_waiting_between_many_preemptions(self):
        """A real-time process on each CPU wakes thousands of times a second."""
        waker = "import time\nprint('ready', flush=True)\nwhile True: time.sleep(0.0002)"
        with contextlib.ExitStack() as stack:
            for cpu in sorted(os.sched_getaffinity(0))[:2]:
                stack.enter_context(
                    running.started(
                        ["chrt", "-f", "1", "taskset", "-c", str(cpu), sys.executable, "-c", waker]
                    )
                )
            workload = truth.rhythm("bursty", ["wall", "lock"], 1.5, 2, 43000)
            profile, measured = truth.run(workload.command(jdks.usual()), recorder("-e", "wall,lock"))
        comparison = truth.compare_jobs(profile, measured, "lock", r"^\[lock\].*")
        self.assertLess(comparison.worst_points, 2, comparison)

    def test_the_cpus_tick_apart(self):
        """A tick holds its thread up, so another CPU's tick right after it would find the threads that wait for
        that one asleep. By chance 5% of the gaps are this short, and 50% of those of timers in step."""
        command = Workload(("Together", "Known,600", "Known,600")).command(jdks.usual())
        with running.started(command) as jvm, tempfile.TemporaryDirectory() as directory:
            path = Path(directory, "out.jfr")
            running.hotwalk("-d", 1, "-i", "1ms", "-f", path, jvm.pid).check_returncode()
            samples = readers.jfr(path, jdks.usual())
        times = sorted(
            datetime.fromisoformat(sample.values["startTime"]).timestamp()
            for sample in samples
            if "jdk.ExecutionSample" in sample.values
        )
        gaps = [later - earlier for earlier, later in zip(times, times[1:])]
        self.assertGreater(len(gaps), 1000)
        self.assertLess(sum(gap < 50e-6 for gap in gaps) / len(gaps), 0.15)


class WithLoads(unittest.TestCase):
    # Long enough that few switches are thinned, which would add to the error of so short a run.
    PERIODS_US = {"periodic": 50000, "idle": 170000, "bursty": 43000, "short": 61000, "saturated": 90000}

    def run_load(self, load, events, *arguments):
        workload = truth.rhythm(load, events, 1.5, truth.LOADS.index(load), self.PERIODS_US[load])
        profile, measured = truth.run(
            workload.command(jdks.usual()), recorder("-e", ",".join(events), "-i", "1ms", *arguments)
        )
        self.assertEqual(profile.stats["lost"], 0)
        return {event: truth.compare_jobs(profile, measured, event, rf"^\[{event}\].*") for event in events}


class Waits(WithLoads):
    """Other tests would preempt a job between its end and the reading of its clock."""

    runs_alone = True

    @each(truth.LOADS)
    def test_waiting_on_the_load(self, load):
        comparisons = self.run_load(load, ("wall", "offcpu", "lock", "lock-owner"))
        self.assertLess(comparisons["wall"].worst_deviations(1e6), DEVIATIONS, comparisons)
        for event in ("offcpu", "lock"):
            self.assertLess(comparisons[event].worst_points, 2, comparisons)
            self.assertAlmostEqual(comparisons[event].total_ratio, 1, delta=0.05, msg=comparisons)
        # The program's clock also counts the time from the lock's release until the waiter runs.
        self.assertLess(comparisons["lock-owner"].worst_points, 10, comparisons)


class Loads(WithLoads):
    @each(truth.LOADS)
    def test_running_on_the_load(self, load):
        intervals = {"cpu": 1e6, "alloc": 128 << 10, "exception": 1, truth.YIELDS: 1}
        for event, comparison in self.run_load(load, intervals, "-i", "128k").items():
            # In a burst, a sample may stand for a few intervals.
            weight = intervals[event] * (1 if event == "cpu" else 4)
            self.assertLess(comparison.worst_deviations(weight), DEVIATIONS, (event, comparison))

    def test_a_counted_event_does_not_keep_step(self):
        """Pages are touched by two methods in turn, so every second fault is always the same method's."""
        command = Workload(("Alternate", "2000"), ("-Xint",)).command(jdks.usual())
        profile = running.record(
            "-e", "page-faults", "-i", "2", "--", *command, seconds=None, interval_us=None
        )
        for method in ("even", "odd"):
            self.assertAlmostEqual(
                profile.count(rf"Alternate\.{method}"), 500, delta=DEVIATIONS * math.sqrt(250)
            )


class Safepoints(unittest.TestCase):
    runs_alone = True

    @each(truth.LOADS)
    def test_shares_on_the_load(self, load):
        """The program cannot tell just when the JVM begins to wait, so only the shares are known."""
        workload = truth.rhythm(load, ["safepoint"], 1, seed=1, period_us=200000 if load == "idle" else 40000)
        comparison = truth.compare_jobs(
            *truth.run(workload.command(jdks.usual()), recorder("-e", "safepoint")), "safepoint"
        )
        self.assertGreater(comparison.total_ratio, 0.2, comparison)
        comparison.due = [due * comparison.total_ratio for due in comparison.due]
        self.assertLess(comparison.worst_deviations(1e6), DEVIATIONS, comparison)


C1 = "-XX:TieredStopAtLevel=1"


class Bytes(unittest.TestCase):
    def check(self, pattern, version, collector, *options, megabytes=0, interval="16k", **recording):
        """Gives the profile and the comparison."""
        megabytes = megabytes or {"cycle": 1200, "mixed": 1500, "short": 60}[pattern]
        command = truth.sites(pattern, megabytes, version, collector).command(jdks.get(version), *options)
        profile, measured = truth.run(command, recorder("-e", "alloc", "-i", interval, **recording))
        return profile, truth.compare_sites(profile, measured)

    def assert_true_shares(self, profile, comparison):
        # Samples differ in weight, so they tell only as much as about half as many equal ones.
        points = DEVIATIONS * 50 / math.sqrt(profile.stats["samples"] / 2)
        self.assertGreater(profile.stats["samples"], 2000)
        self.assertLess(comparison.worst_points, points, comparison)
        self.assertAlmostEqual(comparison.total_ratio, 1, delta=0.03)
        self.assertGreater(comparison.got[-1], 0)
        self.assertLess(profile.count(r"^\[approximate|unknown class") / profile.count(), 0.02)

    @each(
        {
            "a_cycle_on_8_g1": ("cycle", 8, "G1"),
            "a_cycle_on_8_c1": ("cycle", 8, "Parallel", C1),
            "a_cycle_on_11_zgc": ("cycle", 11, "Z"),
            "a_cycle_on_17_shenandoah": ("cycle", 17, "Shenandoah"),
            "a_cycle_on_21_c1": ("cycle", 21, "Serial", C1),
            "a_cycle_on_25_compact_headers": ("cycle", 25, "Parallel", "-XX:+UseCompactObjectHeaders"),
            "a_cycle_on_25_zgc": ("cycle", 25, "Z"),
            "mixed_sizes_on_8_c1": ("mixed", 8, "Serial", C1),
            "mixed_sizes_on_11_cms": ("mixed", 11, "ConcMarkSweep"),
            "mixed_sizes_on_17_wide_pointers": ("mixed", 17, "G1", "-XX:-UseCompressedClassPointers"),
            "short_threads_on_8_c1": ("short", 8, "Parallel", C1),
            "short_threads_on_25": ("short", 25, "G1"),
        }
    )
    def test_shares_of(self, *case):
        self.assert_true_shares(*self.check(*case))

    def test_shares_in_the_interpreter(self):
        self.assert_true_shares(*self.check("cycle", 21, "G1", "-Xint", megabytes=120))

    def test_large_objects_are_within_two_points(self):
        _, comparison = self.check("mixed", 21, "G1", "-Xmn8m", megabytes=8000, interval="64k")
        self.assertLess(comparison.worst_points, 2, comparison)

    @each(("cycle", "short"))
    def test_without_watchpoints_the_total_holds_and_is_marked_for(self, pattern):
        profile, comparison = self.check(
            pattern, 21, "G1", "-Xmn8m", preexec_fn=perf.take_all_watchpoints, close_fds=False
        )
        self.assertAlmostEqual(profile.count() / sum(comparison.due), 1, delta=0.05)
        self.assertEqual(profile.count(r"^\[approximate: no watchpoints\];"), profile.count())
        self.assertEqual(profile.stats["approximate"], profile.stats["samples"])
        self.assertIn("alloc samples are approximate", profile.messages)

    def test_without_tlabs_the_probes_are_out_for_most_of_the_time(self):
        def allocated():
            print(file=jvm.stdin, flush=True)
            return int(jvm.stdout.readline().split()[0]) * 1000 * 216

        jdk = jdks.usual()
        with running.started(
            simple("Busy", "alloc", 5).command(jdk, "-XX:-UseTLAB"), stdin=subprocess.PIPE
        ) as jvm:
            read_probed_code = perf.code_reader(jvm.pid, jdk.libjvm, "send_allocation_outside_tlab")
            original, before, readings = read_probed_code(), allocated(), []
            with running.recorded("-e", "alloc", "--total", jvm.pid) as result:
                for _ in range(300):
                    time.sleep(0.01)
                    readings.append(read_probed_code())
            due = allocated() - before
        self.assertGreater(readings.count(original), 0.6 * len(readings))
        self.assertGreater(
            result[0].count(r"^\[approximate\];.*Busy\.allocate;byte\[\]$"), 0.9 * result[0].count()
        )
        # What is allocated before the first spell with probes, and after the last, is missed.
        self.assertTrue(0.3 < result[0].count() / due < 1, result[0].count() / due)

    def test_no_descriptor_outlives_its_thread(self):
        command = truth.sites("short", 50, 1).command(jdks.usual())
        counts = []

        @contextlib.contextmanager
        def counting(pid):
            with running.recording("-e", "alloc", "-i", "16k", "-f", "/dev/null", pid) as hotwalk:
                counts.append(len(running.open_files(hotwalk.pid)))
                yield [None]
                counts.append(len(running.open_files(hotwalk.pid)))

        truth.run(command, counting)
        self.assertLess(counts[1], counts[0] + 20)

    def test_a_stopped_hotwalk_leaves_no_watchpoint_on(self):
        """It begins by watching a field that every allocation writes. The JVM would not finish in the time allowed."""

        @contextlib.contextmanager
        def stopped(pid):
            with running.recording("-e", "alloc", pid) as hotwalk:
                time.sleep(0.2)  # for the first watchpoints
                hotwalk.send_signal(signal.SIGSTOP)
                yield [None]

        _, measured = truth.run(
            truth.sites("cycle", 4000, 1).command(jdks.usual(), "-XX:+UseParallelGC"), stopped
        )
        self.assertGreater(sum(measured["alloc"]), 4000 << 20)

    def test_another_events_failure_costs_no_probe(self):
        command = Workload(("Allocations", "1000"), ("-Xmn2m",)).command(jdks.usual())
        with tempfile.TemporaryDirectory() as directory:
            output = Path(directory, "out.collapsed")
            result = running.hotwalk("-e", "libc:nosuch,alloc", "--total", "-f", output, "--", *command)
            profile = running.Profile(output.read_text(), {})
        self.assertIn("has no function nosuch", result.stderr)
        self.assertAlmostEqual(
            profile.count(r"Allocations\.large;") / json.loads(result.stdout)["large"], 1, delta=0.15
        )


class Stacks(unittest.TestCase):
    def test_frozen_frames_are_whole_under_two_events(self):
        profile = running.profile(
            truth.FROZEN.command(jdks.get(25)), "-e", "cpu,alloc", "-i", "16k", seconds=2, interval_us=100
        )
        self.assertGreater(profile.count(r"Frozen\.leaf"), 2000)
        self.assertEqual(truth.count_short_frozen_stacks(profile), 0)
        self.assertLess(profile.stats["broken"], 0.005 * profile.stats["samples"], profile.messages)

    @each({"entries": False, "returns": True})
    def test_another_tools_probes_on(self, on_return):
        jdk = jdks.usual()
        with running.started(simple("Busy", "storm", 5).command(jdk), stdin=subprocess.PIPE) as jvm:
            with perf.uprobe(jvm.pid, jdk.libjvm, "JVM_FillInStackTrace", on_return):
                profile = running.record("--all-frames", "--lines", jvm.pid, interval_us=200)
        self.assertGreater(profile.count("uprobe|int3"), 50)
        verdict = running.check_stacks(profile.text, jdk.home)
        self.assertEqual(verdict["impossible"], 0, verdict)
        # For an instant the kernel has replaced a return address, and has not yet noted the true one.
        displaced = profile.count(r"^\[broken: return probe\]")
        self.assertLessEqual(displaced, on_return * 0.05 * verdict["samples"])
        self.assertLessEqual(verdict["broken"] - displaced, 0.002 * verdict["samples"], profile.messages)


class States(unittest.TestCase):
    def profile(self, jdk):
        command = simple("Held", options=("-XX:+UseSerialGC",)).command(jdk)
        profile = running.profile(command, "-e", "offcpu", "--show-state", seconds=0.5, interval_us=None)
        for method in ("sleeping", "parked", "waiting"):
            self.assertGreater(
                profile.share(r"^\[blocked: safepoint", among=rf"Held\.{method};"), 0.5, method
            )
        return profile

    @each((8, 11, 25))
    def test_a_thread_held_on_its_way_out_of_a_wait_on_jdk(self, version):
        profile = self.profile(jdks.get(version))
        self.assertEqual(
            profile.share(r"^\[blocked: safepoint", among=r"^\[blocked.*Held\..*SafepointSynchronize::block"),
            1,
        )
        self.assertEqual(
            profile.count(r"^\[blocked: safepoint.*Held\.parked;.*Parker::park;[^;]*pthread_cond_timedwait"),
            0,
        )

    def test_the_same_without_symbols(self):
        with stripped_copy(jdks.get(17)) as jdk:
            self.profile(jdk)

"""Thread states, wall-clock and off-CPU time, and the selection of threads."""

import contextlib
import signal
import subprocess
import time
import unittest
from pathlib import Path

from support import jdks, running
from support.cases import each
from support.workloads import Workload, simple

KINDS = {
    "blocked": "blocked: monitor",
    "waiting": "blocked: Object.wait",
    "parked": "blocked: park",
    "sleeping": "blocked: sleep",
    "holding": "blocked: sleep",
    "accepting": "native: I/O",
}


def crowd(idle_threads):
    return Workload(("Crowd", str(idle_threads), "600"))


def thread_counts(idle_threads):
    workers = {kind: idle_threads // 4 for kind in ("blocked", "waiting", "parked", "sleeping")}
    return {**workers, "holding": 1, "accepting": 1, "computing": 1}


def task_files(pid, name):
    for task in Path(f"/proc/{pid}/task").iterdir():
        with contextlib.suppress(OSError):
            yield (task / "comm").read_text().strip(), (task / name).read_text()


def times_run(pid):
    """How often the idle threads have had the CPU. The JVM itself wakes one or two, to try their lock again."""
    return sum(
        int(text.split()[2])
        for name, text in task_files(pid, "schedstat")
        if name.startswith("crowd-service-w")
    )


def profile_waits(*arguments, mode=()):
    """Gives the profile and the JVM's own measurements. Without arguments there is no profile."""
    command = Workload(("Waits", "3", *mode)).command(jdks.usual())
    with running.started(command, stdin=subprocess.PIPE) as jvm:
        with running.recorded(*arguments, jvm.pid) if arguments else contextlib.nullcontext([None]) as result:
            print(file=jvm.stdin, flush=True)
            measured = {
                name: int(value) for name, value in map(str.split, iter(jvm.stdout.readline, "done\n"))
            }
    return result[0], measured


class Wall(unittest.TestCase):
    runs_alone = True

    def assert_adds_up(self, profile, idle_threads, tolerance=0.02):
        for kind, threads in thread_counts(idle_threads).items():
            share = profile.count(rf"Crowd\.{kind}\b") / (threads * profile.stats["duration_ns"])
            self.assertAlmostEqual(share, 1, delta=tolerance, msg=f"{kind}: {profile.messages}")

    @each(jdks.LONG_TERM)
    def test_states_and_reasons_on_jdk(self, version):
        with running.started(crowd(8).command(jdks.get(version))) as jvm:
            time.sleep(0.4 * running.machine.slowness)  # for the threads to get to where they wait
            profile = running.record("-e", "wall", "--show-state", "--total", jvm.pid, interval_us=1000)
        for kind, state in KINDS.items():
            self.assertGreater(
                profile.share(rf"^\[{state}, sleeping\];java/lang/Thread\.run;", among=rf"Crowd\.{kind}\b"),
                0.98,
                kind,
            )
        self.assertGreater(profile.share(r"^\[java, runn(ing|able)\]", among=r"Crowd\.computing"), 0.98)
        self.assertEqual(profile.share(r"^\[(blocked|vm), ", among="VMThread::run"), 1)
        self.assertGreater(profile.share(r"futex_wait\w*_\[k\]", among=r"Crowd\.parked"), 0.98)
        self.assertEqual(profile.stats["broken"], 0, profile.messages)
        self.assert_adds_up(profile, 8, tolerance=0.05)

    @each((2000, 10000))
    def test_every_thread_adds_up_and_none_is_woken_among(self, idle_threads):
        with running.started(crowd(idle_threads).command(jdks.usual())) as jvm:
            time.sleep(1)
            first = times_run(jvm.pid)
            time.sleep(3)
            before = times_run(jvm.pid)
            profile = running.record("-e", "wall", "--total", jvm.pid, seconds=2, interval_us=2000)
            # Those retries come once a second, and need not fall alike in the two stretches.
            self.assertLessEqual(times_run(jvm.pid) - before, before - first + 4)
        self.assert_adds_up(profile, idle_threads)
        self.assertEqual((profile.stats["broken"], profile.stats["lost"]), (0, 0), profile.messages)

    def test_threads_that_come_and_go(self):
        profile = running.profile(
            simple("Names").command(jdks.usual()), "-e", "wall", "-t", "--total", seconds=2, interval_us=1000
        )
        # The main thread waits for one short-lived thread at a time.
        for threads in (r"^\[main ", r"^\[(a-name|caf|日本語|a_b|named-before)"):
            self.assertAlmostEqual(
                profile.count(threads) / profile.stats["duration_ns"], 1, delta=0.05, msg=threads
            )

    def test_command(self):
        profile = running.record(
            "-e",
            "wall",
            "--",
            *Workload(("Crowd", "4", "1")).command(jdks.usual()),
            seconds=None,
            interval_us=10000,
        )
        self.assertAlmostEqual(profile.count(r"Crowd\.parked"), 100, delta=40)


class Selection(unittest.TestCase):
    runs_alone = True

    @each({"cpu": "cpu", "wall": "wall"})
    def test_the_busy_thread_is_sampled_on_every_tick(self, event):
        options = ("-e", event, "--state", "java", "--threads-per-tick", "5")
        profile = running.profile(crowd(500).command(jdks.usual()), *options, seconds=1.5, interval_us=5000)
        # The timer's period varies, so either end of the recording may gain or lose a few ticks.
        self.assertAlmostEqual(profile.count(r"Crowd\.computing"), 300, delta=8)
        self.assertGreater(profile.share(r"Crowd\.computing"), 0.99)

    def test_limits_count_samples_and_weights_keep_the_totals(self):
        with running.started(crowd(500).command(jdks.usual())) as jvm:
            shared = running.record(
                "-e", "wall", "--threads-per-tick", "7", "--total", jvm.pid, seconds=3, interval_us=1000
            )
            apart = running.record(
                "-e",
                "wall",
                "--threads-per-tick",
                "blocked=3,native=1",
                "--show-state",
                jvm.pid,
                interval_us=10000,
            )
        self.assertAlmostEqual(shared.stats["samples"], 7 * shared.stats["duration_ns"] / 1e6, delta=14)
        for kind in ("blocked", "waiting", "parked", "sleeping"):
            self.assertAlmostEqual(
                shared.count(rf"Crowd\.{kind}\b") / (125 * shared.stats["duration_ns"]),
                1,
                delta=0.02,
                msg=kind,
            )
        for state, per_tick in (("blocked", 3), ("native", 1), ("java", 1)):
            self.assertAlmostEqual(apart.count(rf"^\[{state}"), 100 * per_tick, delta=5, msg=state)


class States(unittest.TestCase):
    def test_a_pinned_virtual_thread_keeps_its_frozen_frames(self):
        profile = running.profile(
            simple("Virtual", 100, "pinned").command(jdks.get(21)), "-e", "wall", interval_us=10000
        )
        self.assertEqual(
            profile.share(
                r"Virtual\.alternate;(Virtual\.left;){100}Virtual\.leftLeaf", among="parkOnCarrier"
            ),
            1,
        )

    @each(("cpu", "offcpu"))
    def test_states_select_for(self, event):
        command = Workload(("Together", "Names,600", "Javac,600")).command(jdks.usual())
        profile = running.profile(
            command,
            "-e",
            event,
            "--state",
            "native,vm",
            "--show-state",
            interval_us=500 if event == "cpu" else None,
        )
        self.assertEqual(profile.share(r"^\[(native|vm)[,:]"), 1)

    def test_safepoint_waits(self):
        profile = running.profile(
            simple("Virtual", 10).command(jdks.get(21), "-Xmx32m"),
            "-e",
            "offcpu",
            "--show-state",
            interval_us=None,
        )
        self.assertGreater(profile.count(r"^\[blocked: safepoint, .*Virtual\.compute"), 0)


class OffCpu(unittest.TestCase):
    runs_alone = True

    def test_known_waits(self):
        profile, measured = profile_waits("-e", "offcpu", "--show-state")
        for method, state in (
            ("sleeping", "blocked: sleep"),
            ("locking", "blocked: monitor"),
            ("reading", "native: I/O"),
        ):
            self.assertAlmostEqual(
                profile.count(rf"Waits\.{method};") / measured[method], 1, delta=0.05, msg=method
            )
            self.assertGreater(
                profile.share(rf"^\[{state}, sleeping\].*schedule_\[k\]$", among=rf"Waits\.{method};"),
                0.8,
                method,
            )
        self.assertEqual(profile.count("bpf_"), 0)

    def test_run_queue_time(self):
        def queued():
            return sum(
                int(text.split()[1]) for name, text in task_files(jvm.pid, "schedstat") if name == "Known"
            )

        command = [
            "taskset",
            "-c",
            "0",
            *Workload(("Together", "Known,600", "Known,600", "Known,600")).command(jdks.usual()),
        ]
        with running.started(command) as jvm:
            time.sleep(0.5)
            jvm.send_signal(signal.SIGSTOP)
            with running.recorded("-e", "offcpu", "-t", jvm.pid) as result:
                before = queued()
                jvm.send_signal(signal.SIGCONT)
                time.sleep(2)
                jvm.send_signal(signal.SIGSTOP)
                time.sleep(0.1)
                truth = queued() - before
        self.assertGreater(truth, 0)
        self.assertAlmostEqual(result[0].count(r"^\[Known .*;\[run queue\]$") / truth, 1, delta=0.05)

    @each(("offcpu", "wall"))
    def test_a_storm_is_thinned_and_weighted_for(self, event):
        interval = ("-i", "1ms") if event == "wall" else ()
        profile, measured = profile_waits("-e", event, *interval, "--total", mode=["storm"])
        self.assertEqual(profile.stats["lost"], 0)
        self.assertAlmostEqual(profile.count(r"Waits\.sleepingAfterTheStorm") / 3e9, 1, delta=0.02)
        self.assertAlmostEqual(profile.count(r"Waits\.sleeping;") / measured["sleeping"], 1, delta=0.05)
        if event == "wall":
            self.assertAlmostEqual(profile.count(r"Waits\.handOver") / 6e9, 1, delta=0.03)
        else:
            self.assertLess(profile.stats["samples"], 120000)

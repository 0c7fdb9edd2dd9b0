"""Allocations, locks, exceptions, safepoints and the kernel's own events."""

import json
import re
import signal
import unittest

from live.test_jvm_setups import stripped_copy
from support import jdks, running
from support.cases import each
from support.workloads import FULL_EXCEPTIONS, Workload, simple

FIVE = (8, 11, 17, 21, 25)
HEAPS = {
    "25_compact_headers": (25, "-XX:+UseCompactObjectHeaders"),
    "25_zgc": (25, "-XX:+UseZGC"),
    "17_wide_pointers": (17, "-XX:-UseCompressedOops", "-XX:-UseCompressedClassPointers"),
}


def record_command(workload, jdk, *arguments, options=(), **timing):
    command = workload.command(jdk, *options)
    return running.record(*arguments, "--", *command, **{"seconds": None, "interval_us": None, **timing})


class Exceptions(unittest.TestCase):
    def check(self, version, *options, arguments=()):
        command = simple("Throws", *arguments, options=FULL_EXCEPTIONS).command(jdks.get(version), *options)
        with running.started(command) as jvm:
            profile = running.record("-e", "exception", "--lines", jvm.pid, seconds=0.7, interval_us=None)
        self.assertEqual(len(jvm.preamble), 10)
        own = {re.sub(r"(?<=GeneratedMethodAccessor)\d+", "", trace) for trace in jvm.preamble}
        self.assertEqual({";".join(frames) for frames, _ in profile.stacks}, own, profile.messages)

    @each({**{version: (version,) for version in FIVE}, **HEAPS})
    def test_stacks_equal_the_jvms_own_on_jdk(self, version, *options):
        self.check(version, *options)

    @each((21, 25))
    def test_stacks_of_a_virtual_thread_on_jdk(self, version):
        self.check(version, arguments=["virtual"])


class Allocations(unittest.TestCase):
    LEAVES = {"small": r"Allocations\$Small", "medium": r"java\.lang\.String\[\]", "large": r"long\[\]"}

    def record(self, version, megabytes, *arguments):
        workload = Workload(("Allocations", str(megabytes)), ("-Xmn8m", "-Xmx64m"))
        profile = record_command(workload, jdks.get(version), "-e", "alloc", *arguments)
        return profile, json.loads(profile.printed)

    @each(FIVE)
    def test_bytes_equal_the_jvms_own_count_on_jdk(self, version):
        profile, truth = self.record(version, 5000, "--total", "-i", "16k")
        self.assertAlmostEqual(profile.count(r"Allocations\.work") / truth["total"], 1, delta=0.05)
        for site, leaf in self.LEAVES.items():
            self.assertAlmostEqual(
                profile.count(rf"Allocations\.{site};{leaf}$") / truth[site], 1, delta=0.05, msg=site
            )

    def test_each_sample_stands_for_an_interval(self):
        profile, truth = self.record(
            21, 8000 // running.machine.slowness, "-i", f"{1024 // running.machine.slowness}k"
        )
        interval = (1 << 20) // running.machine.slowness
        self.assertAlmostEqual(profile.count(r"Allocations\.work") * interval / truth["total"], 1, delta=0.05)
        self.assertGreater(profile.share(r"small;Allocations\$Small$", r"Allocations\.small"), 0.99)


class Locks(unittest.TestCase):
    runs_alone = True

    @each({**{version: (version,) for version in FIVE}, **HEAPS})
    def test_waits_and_owners_on_jdk(self, version, *options):
        workload = Workload(("Contention", "3", str(40 * running.machine.slowness)))
        profile = record_command(
            workload, jdks.get(version), "-e", "lock,lock-owner", options=options, interval_us=375
        )
        for truth in map(json.loads, profile.printed.splitlines()):
            leaf = rf"\${truth['lock']}$"
            with self.subTest(truth):
                waited = profile.count(rf"^\[lock\];.*Contention\.with\w+;.*{leaf}") - profile.count(
                    rf"^\[lock\].*Semaphore.*{leaf}"
                )
                self.assertAlmostEqual(waited / truth["waited"], 1, delta=0.05)
                for method in ("doze", "compute"):
                    share = truth[method] / (truth["doze"] + truth["compute"])
                    charged = profile.count(
                        rf"^\[lock-owner\];Contention\.main;.*Contention\.{method};(?!.*Semaphore).*{leaf}"
                    )
                    self.assertAlmostEqual(charged / truth["waited"], share, delta=0.05, msg=method)
        self.assertEqual(
            profile.count(r"ThreadPoolExecutor\.getTask|CountDownLatch|Object\.wait.*Shared$"), 0
        )

    def test_only_waits_for_locks_are_sampled(self):
        profile = record_command(Workload(("Contention", "4", "20")), jdks.usual(), "-e", "lock")
        waited = sum(json.loads(line)["waited"] for line in profile.printed.splitlines())
        self.assertAlmostEqual(profile.count(r"Contention\.with") / waited, 1, delta=0.05)
        self.assertEqual(profile.count(r"getTask|CountDownLatch|_\[k\]"), 0)

    @each((8, 25))
    def test_a_deadlock_from_before_the_recording_on_jdk(self, version):
        profile = running.profile(
            simple("Stuck").command(jdks.get(version)), "-e", "lock,lock-owner", "-t", seconds=0.4
        )
        waited = profile.count(r"^\[lock\]")
        self.assertGreater(waited, 3.9 * profile.stats["duration_ns"])
        self.assertAlmostEqual(
            profile.count(r"^\[lock-owner\].*Stuck\.") / waited, 1, delta=0.05, msg=profile.text
        )


class Safepoints(unittest.TestCase):
    runs_alone = True

    @each((8, 17, 25))
    def test_the_thread_that_delays_is_blamed_on_jdk(self, version):
        options = ("-XX:+UseSerialGC", "-XX:-UseCountedLoopSafepoints", "-Xbatch")
        profile = running.profile(
            simple("Laggard", options=options).command(jdks.get(version)), "-e", "safepoint", interval_us=250
        )
        self.assertGreater(profile.share(r"Laggard\.withoutPolls"), 0.95)


class KernelEvents(unittest.TestCase):
    runs_alone = True
    COUNT = 500
    EVENTS = {
        "page-faults": r"Calls\.touch",
        "syscalls:sys_enter_read": r"Calls\.read;java/io/FileInputStream\.read;java/io/FileInputStream\.read0;",
        "libc:calloc": r"Calls\.compress;.*Java_java_util_zip_Deflater_init;\w*calloc$",
    }

    def record(self, count, *arguments):
        return record_command(Workload(("Calls", str(count)), ("-Xint",)), jdks.usual(), *arguments)

    def test_each_event_is_counted_and_kept_apart(self):
        profile = self.record(self.COUNT, "-e", ",".join(["cpu", *self.EVENTS]), "-i", "1ms")
        self.assertGreater(profile.count(r"^\[cpu\];"), 0)
        for event, stack in self.EVENTS.items():
            self.assertAlmostEqual(
                profile.count(rf"^\[{event}\];Calls\.main;{stack}") / self.COUNT, 1, delta=0.05, msg=event
            )

    def test_a_storm_is_thinned_and_weighted(self):
        profile = record_command(
            Workload(("Calls", "100", "2000000")),
            jdks.usual(),
            "-e",
            "syscalls:sys_enter_read",
            "-i",
            "3",
            "--total",
        )
        self.assertAlmostEqual(profile.count(r"Calls\.read") / 2_000_000, 1, delta=0.05)
        self.assertLess(profile.stats["samples"], 2_000_000 / 3 / 4)
        self.assertEqual(profile.stats["lost"], 0)

    def test_list_shows_what_can_be_recorded(self):
        names = [line.split()[0] for line in running.hotwalk("list").stdout.splitlines()]
        self.assertLessEqual(
            {"cpu", "lock-owner", "page-faults", "syscalls:sys_enter_read", "sched:sched_switch"}, set(names)
        )
        with running.started(simple("Known").command(jdks.usual())) as jvm:
            result = running.hotwalk("-e", "cycles", "-d", "0.1", jvm.pid)
        self.assertEqual(result.returncode == 0, "cycles" in names, result.stderr)

    @each(
        {
            "tracepoint": (
                "sched:no_such_thing",
                "has no tracepoint sched:no_such_thing; see 'hotwalk list'",
            ),
            "library": ("libnothing.so:f", "has not loaded libnothing.so; name one"),
            "function": ("libc:no_such_thing", "has no function no_such_thing; check the name"),
        }
    )
    def test_refusal_of_a_missing(self, event, message):
        with running.started(simple("Known").command(jdks.usual())) as jvm:
            result = running.hotwalk("-e", event, jvm.pid)
        self.assertEqual((result.returncode, result.stderr.count("\n")), (1, 1))
        self.assertIn(message, result.stderr)


def code_of(pid, library):
    line = re.search(
        rf"(?m)^(\w+)-(\w+) r-xp .*/{library}", open(f"/proc/{pid}/maps", encoding="utf-8").read()
    )
    start, end = int(line[1], 16), int(line[2], 16)
    with open(f"/proc/{pid}/mem", "rb") as memory:
        memory.seek(start)
        return memory.read(end - start)


class Probes(unittest.TestCase):
    @each(
        {
            "alloc": "alloc",
            "exception": "exception",
            "function": "libjvm:JVM_Sleep*",
            "the_rest": "lock,lock-owner,safepoint,page-faults",
        }
    )
    def test_none_is_left_after_a_kill_nor_put_in_another_jvm_for(self, event):
        command = simple("Throws", options=FULL_EXCEPTIONS).command(jdks.usual())
        with running.started(command) as jvm, running.started(command) as bystander:
            before = code_of(jvm.pid, "libjvm.so")
            with running.recording("-e", event, jvm.pid) as hotwalk:
                self.assertEqual(code_of(jvm.pid, "libjvm.so") != before, "," not in event)
                self.assertTrue(code_of(bystander.pid, "libjvm.so") == before)
                hotwalk.send_signal(signal.SIGKILL)
                hotwalk.wait()
            self.assertTrue(code_of(jvm.pid, "libjvm.so") == before)
            self.assertGreater(
                running.record_enough(r"Throws\.work", 1, jvm.pid, seconds=0.3).count(r"Throws\.work"), 0
            )

    def test_the_timer_may_hit_a_thread_inside_a_probe(self):
        jdk = jdks.usual()
        profile = running.profile(
            simple("Exceptions", options=FULL_EXCEPTIONS).command(jdk),
            "-e",
            "cpu,exception,libc:malloc",
            "--lines",
            "--all-frames",
            "-I",
            "[cpu]",
            interval_us=200,
        )
        verdict = running.check_stacks(re.sub(r"(?m)^\[cpu\];", "", profile.text), jdk.home)
        self.assertGreater(profile.count("uprobe"), 20)
        self.assertEqual(verdict["impossible"], 0, verdict)
        self.assertLessEqual(verdict["broken"], 0.002 * verdict["samples"], verdict)

    def test_a_stripped_jvm_that_is_unlike_others_is_refused_only_for_what_needs_symbols(self):
        with stripped_copy(jdks.usual()) as jdk:
            code = jdk.libjvm.read_bytes()
            jdk.libjvm.write_bytes(
                code.replace(b"Java heap space\0", b"Java heap SPACE\0").replace(
                    b"not at safepoint\0", b"NOT at safepoint\0"
                )
            )
            with running.started(simple("Throws").command(jdk)) as jvm:
                for event in ("alloc", "safepoint"):
                    result = running.hotwalk("-e", event, jvm.pid)
                    self.assertEqual(result.returncode, 1)
                    self.assertRegex(
                        result.stderr,
                        rf"\Ahotwalk: -e {event} needs symbols .*; install its debug info.*\n\Z",
                    )
                self.assertGreater(
                    running.record("-e", "exception,lock", jvm.pid, seconds=0.3, interval_us=None).count(
                        r"Throws\.make"
                    ),
                    0,
                )

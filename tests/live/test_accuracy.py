"""Whole and possible stacks, judged against the bytecode and the JVM's own traces."""

import os
import platform
import re
import signal
import tempfile
import time
import unittest
from pathlib import Path

from support import jdks, readers, running, workloads
from support.cases import each
from support.running import cpu_nanoseconds
from support.workloads import simple


def stolen_nanoseconds():
    """Time that a hypervisor took away: the timer counts it, and the process's clock does not."""
    return int(Path("/proc/stat").read_text().split()[8]) * 10**9 // os.sysconf("SC_CLK_TCK")


def stop(process):
    process.send_signal(signal.SIGSTOP)
    os.waitpid(process.pid, os.WUNTRACED)


def check_accuracy_suite(test, jdk, command):
    """`command` gives a workload's. Returns the sum of the profiles."""
    suite, text = workloads.accuracy_suite(jdk.version), ""
    for name, workload in suite.items():
        with running.started(command(workload)) as jvm:
            profile = running.record_enough("", 2000, "--all-frames", "--lines", jvm.pid, interval_us=250)
        test.assertGreater(profile.stats["samples"], 1000, name)
        test.assertLessEqual(
            profile.stats["broken"], 0.005 * profile.stats["samples"], f"{name}: {profile.messages}"
        )
        test.assertEqual(profile.count(), profile.stats["samples"], name)
        text += profile.text

    verdict = running.check_stacks(
        text, jdk.home, [jar for workload in suite.values() for jar in workload.jars]
    )
    test.assertEqual(verdict["impossible"], 0, verdict)
    test.assertLessEqual(verdict["broken"], 0.0005 * verdict["samples"], verdict)
    test.assertGreater(verdict["java"], 0.3 * verdict["samples"], verdict)
    test.assertGreater(verdict["edges_with_line"], 0.99 * verdict["edges"], verdict)
    return running.Profile(text, {})


class Accuracy(unittest.TestCase):
    @each(jdks.LONG_TERM)
    def test_real_programs_and_microbenchmarks_on_jdk(self, version):
        jdk = jdks.get(version)
        check_accuracy_suite(self, jdk, lambda workload: workload.command(jdk))

    def assert_matches_own_trace(self, jdk, depth, *options, kinds=()):
        with running.started(
            simple("Known", depth, options=("-XX:MaxJavaStackTraceDepth=99999",)).command(jdk, *options)
        ) as jvm:
            profile = running.record_enough(r"Known\.spin", 1000, "--lines", "-a", jvm.pid, seconds=0.7)
        right = seen = 0
        for frames, value in profile.stacks:
            # The JVM hides a lambda's own class from its traces.
            callers = [
                frame[:-4].removesuffix("_[inferred]")
                for frame in frames
                if frame.startswith("Known.") and not frame.startswith("Known.spin")
            ]
            if any(frame.startswith("Known.spin") for frame in frames):
                seen += value
                # A leaf without a record of its own may lack a line.
                right += value * (frames[0].startswith("Known.main") and callers == jvm.preamble)
        self.assertGreater(seen, 500)
        self.assertGreaterEqual(right, 0.99 * seen, profile.text[:3000])
        for kind in kinds:
            self.assertGreater(profile.count(rf"Known\.\S*{re.escape(kind)}"), 0, kind)

    @each(jdks.ALL)
    def test_frames_and_lines_equal_the_jvms_own_on_jdk(self, version):
        jdk = jdks.get(version)
        self.assert_matches_own_trace(jdk, 3, "-Xint", kinds=["_[0]"])
        self.assert_matches_own_trace(jdk, 3, "-XX:TieredStopAtLevel=1", kinds=["_[1]"])
        self.assert_matches_own_trace(
            jdk, 3, "-XX:-TieredCompilation", "-XX:CompileThreshold=200", kinds=["_[j]", "_[i]"]
        )

    @each({"compiled": (), "interpreted": ("-Xint",)})
    def test_3000_frames_deep(self, *options):
        self.assert_matches_own_trace(jdks.usual(), 3000, *options)

    def profile_interpreted(self, depth):
        with running.started(simple("Known", depth).command(jdks.usual(), "-Xint", "-Xss8m")) as jvm:
            return running.record_enough(r"Known\.spin", 20, jvm.pid, interval_us=10000)

    def test_a_stack_of_nearly_1_mib_is_whole(self):
        # An interpreted frame of Known.descend takes 96 bytes or more.
        profile = self.profile_interpreted(9000)
        self.assertGreater(
            profile.share(r"^Known\.main;(Known\.descend;){9001}Known\.locked", among="Known.spin"), 0.99
        )

    def test_a_deeper_stack_keeps_its_top(self):
        profile = self.profile_interpreted(30000)
        self.assertEqual(
            profile.share(r"^\[truncated\];(Known\.descend;){7000,}Known\.locked", among="Known.spin"), 1
        )
        self.assertEqual(profile.stats["broken_by_reason"]["truncated"], profile.count(r"^\[truncated\]"))

    @each((8, 25))
    def test_stubs_and_vm_threads_show_by_name_on_jdk(self, version):
        jdk = jdks.get(version)
        both = workloads.Workload(
            ("Together", "Intrinsics,600", "Megamorphic,600"), workloads.KEEP_INTERPRETED
        )
        patterns = (
            r"Intrinsics\.copy;[^ ]*j(byte|long|int)_(disjoint_)?arraycopy",
            r"Megamorphic\.throughVtable;vtable stub",
            r"Megamorphic\.throughItable;itable stub",
            r"Megamorphic\.throughAdapters;I2C/C2I adapters",
            r"Runtime\.maxMemory;.*JVM_MaxMemory",
            r"C2Compiler::compile_method;Compile::Compile",
            r"PSPromotionManager::|PSScavenge::",
            r"_\[k\]$",
        )
        with running.started(both.command(jdk, "-XX:+UseParallelGC", "-Xmn4m")) as jvm:
            profile = running.record_until(
                lambda so_far: all(map(so_far.count, patterns)), jvm.pid, seconds=2, interval_us=100
            )
        for pattern in patterns:
            self.assertGreater(profile.count(pattern), 0, pattern)
        self.assertEqual(profile.count(r"throughVtable;itable|throughItable;vtable|_ZN"), 0)

    def test_the_stubs_that_throw_for_c1(self):
        command = simple("Exceptions", options=workloads.FULL_EXCEPTIONS).command(
            jdks.usual(), "-XX:TieredStopAtLevel=1"
        )
        in_stub = r"Exceptions\.fail;throw_\w+ Runtime1 stub$"
        with running.started(command) as jvm:
            profile = running.record_enough(in_stub, 1, jvm.pid, seconds=2, interval_us=100)
        self.assertGreater(profile.count(in_stub), 0)
        self.assertEqual(profile.count(r"^\[broken[^;]*;throw_\w+ Runtime1 stub"), 0)

    @each((21, 22, 23, 24, 25))
    def test_returns_to_an_interpreted_invokedynamic_on_jdk(self, version):
        # Under -Xint the codelets lie otherwise, and none begins with a return entry.
        options = ("-XX:CompileCommand=quiet", "-XX:CompileCommand=exclude,Returns*::*")
        methods = ("hashCode", "equals", "toString")
        with running.started(simple("Returns").command(jdks.get(version), *options)) as jvm:
            profile = running.record_until(
                lambda whole: all(whole.count(rf"Slow\.{method};") >= 20 for method in methods),
                jvm.pid,
                seconds=0.5,
            )
        for method in methods:
            self.assertEqual(
                profile.share(rf"^Returns\.main;Returns\$Key\.{method};", among=rf"Slow\.{method};"),
                1,
                method,
            )

    @each({"entry": rb"\A", "call_stub": rb"(?<=\x48\xbb.{8})(?<!\0{8})\xe9"})
    @unittest.skipUnless(platform.machine() == "x86_64", "other JVMs patch a jump in one step")
    def test_a_jump_that_is_not_finished_at_the(self, place):
        """The JVM has such jumps lead to themselves. The test leaves one so, and the thread spins there."""
        jdk = jdks.get(11)
        options = ("-XX:TieredStopAtLevel=1", "-XX:-UseOnStackReplacement", *workloads.KEEP_INTERPRETED)
        with running.started(simple("Megamorphic").command(jdk, *options)) as jvm:

            def find_code():
                listing = readers.output_of(jdk.tool("jcmd"), jvm.pid, "Compiler.codelist")
                return re.search(r"Megamorphic\.throughAdapters\(J\)I \[\w+, (\w+) - (\w+)", listing)

            running.wait_until(find_code, "the method is compiled")
            start, end = (int(bound, 16) for bound in find_code().groups())
            stop(jvm)
            with open(f"/proc/{jvm.pid}/mem", "r+b") as memory:
                code = os.pread(memory.fileno(), end - start, start)
                os.pwrite(memory.fileno(), b"\xeb\xfe", start + re.search(place, code, re.S).start())
            jvm.send_signal(signal.SIGCONT)
            profile = running.record_enough("Megamorphic", 20, jvm.pid, seconds=0.3)
        self.assertEqual(
            profile.share(
                r"^Megamorphic\.main;Megamorphic\.throughAdapters(;[^;]*_\[k\])*$", "Megamorphic|broken"
            ),
            1,
        )

    @each((22, 25))
    def test_downcalls_and_upcalls_on_jdk(self, version):
        profile = running.profile(
            simple("Foreign").command(jdks.get(version), "--enable-native-access=ALL-UNNAMED"), seconds=1.5
        )
        self.assertGreater(
            profile.share(r"^Foreign\.main;Foreign\.sort;.*qsort.*;upcall_stub", among=r"Foreign\.compare"),
            0.99,
        )
        self.assertGreater(profile.count(r"^Foreign\.main;Foreign\.measure;.*nep_invoker_blob;"), 0)
        self.assertLessEqual(profile.stats["broken"], 0.002 * profile.stats["samples"], profile.messages)


class Counts(unittest.TestCase):
    runs_alone = True

    @each(jdks.LONG_TERM)
    def test_samples_add_up_to_cpu_time_on_jdk(self, version):
        with running.started(simple("Javac").command(jdks.get(version))) as jvm, tempfile.NamedTemporaryFile(
            "r"
        ) as output:
            stop(jvm)
            with running.recording(
                "-i", "150us", "--total", "-o", "collapsed", "-f", output.name, jvm.pid
            ) as hotwalk:
                used, stolen = -cpu_nanoseconds(jvm.pid), -stolen_nanoseconds()
                jvm.send_signal(signal.SIGCONT)
                time.sleep(1.25)
                stop(jvm)
                used, stolen = used + cpu_nanoseconds(jvm.pid), stolen + stolen_nanoseconds()
                hotwalk.terminate()
                self.assertEqual(hotwalk.wait(), 0)
            sampled = running.Profile(Path(output.name).read_text(), {}).count()
        self.assertGreater(sampled, 0.98 * used)
        self.assertLess(sampled, 1.02 * (used + stolen))

"""Inlined leaves, judged against a JVM that records them exactly."""

import re
import subprocess
import time
import unittest

from bench import leaves
from support import jdks, running
from support.cases import each
from support.workloads import simple

EXACT = leaves.FULL_RECORDS
SMALL_METHODS = r"Leaves\.(mix|divide|lookUp)"


def flag_is_set(jdk, pid):
    flags = subprocess.run(
        [jdk.tool("jcmd"), str(pid), "VM.flags", "-all"], capture_output=True, text=True, check=True
    ).stdout
    return re.search(r"DebugNonSafepoints\s*:?= (\w+)", flags)[1] == "true"


class Rule(unittest.TestCase):
    @each({"c1": ("C1", "-XX:TieredStopAtLevel=1"), "c2": ("C2", "-XX:-TieredCompilation")})
    def test_most_inlined_leaves_are_right_in_the_code_of(self, compiler, option):
        samples = []
        with leaves.warm("lucene", jdks.get(21), 3, *EXACT, option) as jvm:
            while len(samples) < 2000:
                batch, _ = leaves.judge(jvm.pid, 1, interval_us=100)
                samples += [each for each in batch if each["code"] == compiler and "leftover" not in each]
        score = leaves.score(samples)
        self.assertGreater(score["leaf"], {"C1": 0.9, "C2": 0.7}[compiler], score)
        self.assertLess(score["invented"], 0.25, score)

    @each({"8": (8, *EXACT), "21": (21, *EXACT), "25": (25,)})
    def test_a_stub_stands_on_a_method_that_can_call_it_on_jdk(self, version, *options):
        """The accuracy tests check the same for `Intrinsics`."""
        jdk = jdks.get(version)
        with running.started(simple("Primes").command(jdk, *options)) as jvm:
            running.wait_until(lambda: running.cpu_nanoseconds(jvm.pid) > 2e9, "it is warm")
            profile = running.record_enough(
                "montgomery_square", 100, "--all-frames", "--lines", jvm.pid, interval_us=200
            )
        self.assertGreater(profile.count("montgomery_square"), 20)
        verdict = running.check_stacks(profile.text, jdk.home)
        self.assertEqual(verdict["impossible"], 0, verdict)

    def test_the_judge_knows_which_methods_can_call_a_stub(self):
        stack = "clone3;java/math/BigInteger.{};SharedRuntime::montgomery_square {}\n"
        verdict = running.check_stacks(
            stack.format("oddModPow", 1) + stack.format("equals", 2), jdks.usual().home
        )
        self.assertEqual(verdict["impossible"], 2, verdict)


class Leaves(unittest.TestCase):
    runs_alone = True

    @each((8, 21))
    def test_inferred_leaves_show_hot_loops_and_inflate_no_method_on_jdk(self, version):
        jdk = jdks.get(version)
        inferred, exact = (
            running.profile(simple("Leaves").command(jdk, *options), seconds=1.5, interval_us=100)
            for options in ((), EXACT)
        )
        self.assertAlmostEqual(
            inferred.share("hotLoop", among="Leaves"), exact.share("hotLoop", among="Leaves"), delta=0.05
        )
        for method in ("straight", "mix", "divide", "lookUp"):
            self.assertLess(
                inferred.share(method, among="Leaves"), exact.share(method, among="Leaves") + 0.1, method
            )
        self.assertGreater(exact.share(SMALL_METHODS, among="Leaves"), 0.1)
        self.assertIn("inferred leaf", inferred.messages)
        self.assertNotIn("inferred", exact.messages)

    def test_a_command_has_exact_leaves(self):
        profile = running.record("--", *simple("Leaves").command(jdks.usual())[:-1], "2", seconds=None)
        self.assertGreater(profile.share(SMALL_METHODS, among="Leaves"), 0.1)
        self.assertNotIn("inferred", profile.messages)

    def test_precise_makes_later_code_exact(self):
        with subprocess.Popen(
            simple("Leaves").command(jdks.usual(), "-XX:CompileThresholdScaling=100"),
            stdout=subprocess.DEVNULL,
        ) as jvm:
            try:
                time.sleep(0.1)
                profile = running.record("--precise", "-a", jvm.pid, seconds=4)
            finally:
                jvm.kill()
        self.assertGreater(profile.count(SMALL_METHODS + r"_\[i\]"), 100)

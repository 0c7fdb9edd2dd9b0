"""Inlined leaves, judged against a JVM that records them exactly."""

import re
import subprocess
import time
import unittest

from support import jdks, running
from support.cases import each
from support.workloads import simple

EXACT = ("-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints")
SMALL_METHODS = r"Leaves\.(mix|divide|lookUp)"


def flag_is_set(jdk, pid):
    flags = subprocess.run(
        [jdk.tool("jcmd"), str(pid), "VM.flags", "-all"], capture_output=True, text=True, check=True
    ).stdout
    return re.search(r"DebugNonSafepoints\s*:?= (\w+)", flags)[1] == "true"


class Leaves(unittest.TestCase):
    runs_alone = True

    @each((8, 21))
    def test_coarse_leaves_show_hot_loops_and_invent_nothing_on_jdk(self, version):
        jdk = jdks.get(version)
        coarse, exact = (
            running.profile(simple("Leaves").command(jdk, *options), seconds=1.5, interval_us=100)
            for options in ((), EXACT)
        )
        self.assertAlmostEqual(
            coarse.share("hotLoop", among="Leaves"), exact.share("hotLoop", among="Leaves"), delta=0.05
        )
        for method in ("straight", "mix", "divide", "lookUp"):
            self.assertLess(
                coarse.share(method, among="Leaves"), exact.share(method, among="Leaves") + 0.05, method
            )
        self.assertGreater(exact.share(SMALL_METHODS, among="Leaves"), 0.1)
        self.assertIn("leaves are coarse", coarse.messages)
        self.assertNotIn("coarse", exact.messages)

    def test_a_command_has_exact_leaves(self):
        profile = running.record("--", *simple("Leaves").command(jdks.usual())[:-1], "2", seconds=None)
        self.assertGreater(profile.share(SMALL_METHODS, among="Leaves"), 0.1)
        self.assertNotIn("coarse", profile.messages)

    @each((8, 25))
    def test_precise_sets_the_flag_and_restores_it_on_jdk(self, version):
        jdk = jdks.get(version)
        with running.started(simple("Deoptimise").command(jdk, "-XX:+UnlockDiagnosticVMOptions")) as jvm:
            with running.recording(jvm.pid):
                self.assertFalse(flag_is_set(jdk, jvm.pid))
            with running.recording("--precise", jvm.pid) as hotwalk:
                self.assertTrue(flag_is_set(jdk, jvm.pid))
                hotwalk.terminate()
                self.assertEqual(hotwalk.wait(), 0)
            self.assertFalse(flag_is_set(jdk, jvm.pid))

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

"""Code and frames that move or vanish while they are being sampled."""

import collections
import re
import tempfile
import unittest
import zipfile

from support import jdks, running
from support.cases import each
from support.workloads import simple

VIRTUAL_THREAD_SETUPS = {
    "21": (21,),
    "21_interpreted": (21, "-Xint"),
    "21_zgc": (21, "-XX:+UseZGC"),
    "21_generational_zgc": (21, "-XX:+UseZGC", "-XX:+ZGenerational"),
    "23": (23,),
    "25": (25,),
    "25_interpreted": (25, "-Xint"),
    "25_zgc": (25, "-XX:+UseZGC"),
    "25_shenandoah": (25, "-XX:+UseShenandoahGC"),
    "25_compact_headers": (25, "-XX:+UseCompactObjectHeaders"),
    "25_wide_references": (25, "-XX:+UseParallelGC", "-XX:-UseCompressedOops"),
}


def check_virtual_threads(test, profile):
    def whole(side):
        return rf"Virtual\.alternate;(Virtual\.{side};){{100}}Virtual\.{side}Leaf"

    on_carrier = r"^java/util/concurrent/ForkJoinWorkerThread\.run;.*Continuation\.enterSpecial;[^;]*Continuation\.enter;.*"
    right = f"{on_carrier}({whole('left')}|{whole('right')})"
    test.assertGreaterEqual(profile.share(right, among=r"Virtual\.\w+Leaf"), 0.99, profile.messages)
    # Whatever is not marked as broken is right.
    test.assertEqual(profile.share(right, among=r"^[^\[].*Virtual\.\w+Leaf"), 1)
    test.assertEqual(
        profile.count(r"(Virtual\.(left|right);){101}|left;Virtual\.right|right;Virtual\.left"), 0
    )


class VirtualThreads(unittest.TestCase):
    @each(VIRTUAL_THREAD_SETUPS)
    def test_virtual_threads_are_whole(self, version, *options):
        command = simple("Virtual", 100).command(jdks.get(version), "-Xmx128m", *options)
        check_virtual_threads(self, running.profile(command, interval_us=333))


class ChangingCode(unittest.TestCase):
    runs_alone = True

    @each(
        {
            **{version: (version,) for version in jdks.LONG_TERM},
            "17_no_perf_data": (17, "-XX:-UsePerfData"),
            "25_zgc": (25, "-XX:+UseZGC"),
        }
    )
    def test_unloaded_classes_keep_their_own_names_on_jdk(self, version, *options):
        command = simple("Churn").command(
            jdks.get(version), "-Xmx64m", "-XX:ReservedCodeCacheSize=6m", *options
        )
        profile = running.profile(command, "-a", seconds=2, interval_us=333)
        named, unnamed = collections.Counter(), 0
        for frames, value in profile.stacks:
            # Code can have the last copy inlined beside this one, and a leaf that is inferred may be either.
            stack = ";".join(frames)
            if guess := re.search(r"marker(\d).*Hot(\d{6})[^;]*_\[inferred]", stack):
                self.assertIn((int(guess[1]) - int(guess[2])) % 7, (0, 1), stack)
                stack = stack if int(guess[2]) % 7 == int(guess[1]) else guess[0].rsplit(";", 1)[0]
            numbers = {int(number) for number in re.findall(r"(?:Hot|inner|outer)(\d{6})", stack)}
            marker = re.search(r"Churn\.marker(\d)", stack)
            self.assertLessEqual(len(numbers), 1, stack)
            if numbers and marker:
                self.assertEqual(min(numbers) % 7, int(marker[1]), stack)
                named[min(numbers)] += value
            elif stack.startswith("[broken"):
                unnamed += value
        self.assertGreater(len(named), 20)
        self.assertGreaterEqual(named.total(), 0.9 * (named.total() + unnamed), profile.messages)

    @each((8, 17, 25))
    def test_redefined_methods_have_their_own_lines_on_jdk(self, version):
        with tempfile.NamedTemporaryFile(suffix=".jar") as agent:
            with zipfile.ZipFile(agent.name, "w") as jar:
                jar.writestr("META-INF/MANIFEST.MF", "Premain-Class: Redefine\nCan-Redefine-Classes: true\n")
            profile = running.profile(
                simple("Redefine").command(jdks.get(version), f"-javaagent:{agent.name}"),
                "--lines",
                seconds=1.2,
                interval_us=300,
            )
        right = [rf"Changing\.run:1{n};Changing\.callee{n}" for n in range(3)]
        self.assertEqual(profile.share("|".join(right), among=r"Changing\.run:\d+;Changing\.callee"), 1)
        self.assertTrue(all(profile.count(pattern) for pattern in right))
        self.assertLessEqual(profile.stats["broken"], 0.1 * profile.stats["samples"], profile.messages)

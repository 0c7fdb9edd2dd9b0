"""Tests that are made for the guests. run.py lists the live tests that run there too."""

import unittest

from support import jdks, running, workloads
from support.cases import each
from support.paths import HOTWALK
from support.workloads import simple


class Guest(unittest.TestCase):
    @each((17, 21, 25))
    def test_javac_and_stubs_on_jdk(self, version):
        jdk, suite = jdks.get(version), workloads.accuracy_suite(version)
        text = ""
        for name in ("javac", "intrinsics", "megamorphic", "exceptions", "deoptimisation"):
            profile = running.profile(suite[name].command(jdk), "--all-frames", "--lines", seconds=2)
            self.assertGreater(profile.stats["samples"], 2000, name)
            self.assertLessEqual(
                profile.stats["broken"], 0.005 * profile.stats["samples"], f"{name}: {profile.messages}"
            )
            text += profile.text
        verdict = running.check_stacks(text, jdk.home)
        self.assertEqual(verdict["impossible"], 0, verdict)
        self.assertLessEqual(verdict["broken"], 0.001 * verdict["samples"], verdict)
        self.assertGreater(running.Profile(text, {}).count(r"Javac\.main.*_\[k\];.*_\[k\]$"), 0)
        self.remark = f"{verdict['broken']} of {verdict['samples']} broken"

    def test_signed_java_return_addresses(self):
        jdk = jdks.get(25)
        options = ("-XX:+IgnoreUnrecognizedVMOptions", "-XX:UseBranchProtection=pac-ret")
        profile = running.profile(
            workloads.accuracy_suite(25)["megamorphic"].command(jdk, *options), "--all-frames", "--lines"
        )
        verdict = running.check_stacks(profile.text, jdk.home)
        self.assertEqual(verdict["impossible"], 0, verdict)
        self.assertLessEqual(verdict["broken"], 0.002 * verdict["samples"], verdict)

    def test_the_binary_needs_nothing_beside_it(self):
        script = (
            'cd $(mktemp -d) && mkdir proc sys && mount -t proc none proc && mount -t sysfs none sys && cp "$0" . && '
            'exec chroot . /hotwalk -d 3 "$1"'
        )
        with running.started(simple("Known").command(jdks.usual())) as jvm:
            result = running.machine.run(["unshare", "-m", "sh", "-c", script, HOTWALK, jvm.pid])
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertIn("Known.spin", result.stdout)

"""The flag that --precise sets, also when recordings of one JVM overlap."""

import contextlib
import fcntl
import os
import signal

from live.test_command_line import WithJvm
from live.test_leaves import EXACT, flag_is_set
from support import jdks, running
from support.cases import each
from support.namespace import Namespace
from support.workloads import simple

UNLOCKED = "-XX:+UnlockDiagnosticVMOptions"


class Precise(WithJvm):
    def record(self, pid, **options):
        return self.enterContext(running.recording("--precise", pid, **options))

    def end(self, hotwalk):
        os.kill(hotwalk.own_pid, signal.SIGTERM)
        self.assertEqual(hotwalk.wait(running.PATIENCE), 0)

    def open_namespace(self):
        """With a /tmp of its own: jcmd finds a JVM there by its inner pid, which other namespaces have too."""
        namespace = Namespace(self.enterContext(contextlib.ExitStack()))
        namespace.run(["mount", "-t", "tmpfs", "tmpfs", "/tmp"])
        return namespace

    def is_set(self, pid):
        return flag_is_set(jdks.usual(), pid)

    @each((8, 25))
    def test_it_sets_the_flag_and_restores_it_on_jdk(self, version):
        jdk = jdks.get(version)
        with running.started(simple("Deoptimise").command(jdk, "-XX:+UnlockDiagnosticVMOptions")) as jvm:
            with running.recording(jvm.pid):
                self.assertFalse(flag_is_set(jdk, jvm.pid))
            with running.recording("--precise", jvm.pid) as hotwalk:
                self.assertTrue(flag_is_set(jdk, jvm.pid))
                hotwalk.terminate()
                self.assertEqual(hotwalk.wait(), 0)
            self.assertFalse(flag_is_set(jdk, jvm.pid))

    @each({"ends": signal.SIGTERM, "is_killed": signal.SIGKILL})
    def test_the_second_keeps_and_clears_the_flag_if_the_first(self, ending):
        namespace = self.open_namespace()
        pid, inner_pid = namespace.start(simple("Known").command(jdks.usual(), UNLOCKED))
        first, second = self.record(pid), self.record(inner_pid, prefix=namespace.prefix)
        first.send_signal(ending)
        first.wait()
        self.assertIn("is set while a --precise recording runs", running.hotwalk("doctor", pid).stdout)
        self.end(second)
        self.assertFalse(self.is_set(pid))

    def test_a_jvms_own_flag_stays_while_another_jvm_is_recorded(self):
        own, other = self.start(simple("Known"), *EXACT).pid, self.start(simple("Known"), UNLOCKED).pid
        self.record(other)
        self.end(self.record(own))
        self.assertTrue(self.is_set(own))
        self.assertRegex(running.hotwalk("doctor", own).stdout, r"ok +target +DebugNonSafepoints is set, ")

    def test_a_lock_that_is_never_given_up_does_not_stop_it(self):
        namespace = self.open_namespace()
        pid, _ = namespace.start(simple("Known").command(jdks.usual(), UNLOCKED))
        fcntl.flock(self.enterContext(open(f"/proc/{pid}/ns/pid", "rb")), fcntl.LOCK_EX)
        hotwalk = self.record(pid)
        self.assertTrue(self.is_set(pid))
        self.end(hotwalk)
        self.assertFalse(self.is_set(pid))

"""Tests that are made for the guests. run.py lists the live tests that run there too."""

import json
import time
import unittest

from support import jdks, running, truth, workloads
from support.cases import each
from support.paths import HOTWALK
from support.workloads import Workload, simple


class Console(unittest.TestCase):
    """Commands and answers share the console with the shell and the kernel."""

    def test_a_job_that_ends_while_a_command_arrives(self):
        running.machine.shell("word=; { sleep 1; echo job ends >/dev/console; } & true")
        running.machine.type("word=whole; ")
        running.machine.read_until("job ends\n")
        time.sleep(0.5)
        self.assertEqual(running.machine.shell("echo $word"), b"whole\n")

    def test_messages_of_the_shell(self):
        self.assertEqual(running.machine.shell("sh -c 'kill -9 $$'; echo noise >&2; echo $?"), b"0\n")

    def test_messages_of_the_kernel(self):
        running.machine.shell("while usleep 2000; do echo '<2>noise' >/dev/kmsg; done & noise=$!")
        self.addCleanup(running.machine.shell, "kill $noise; wait $noise")
        for _ in range(10):
            self.assertEqual(list(map(int, running.machine.shell("seq 3000").split())), list(range(1, 3001)))


class Guest(unittest.TestCase):
    @each((17, 21, 25, 27))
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

    def script(self, text, *arguments):
        result = running.machine.run(["sh", "-c", text, HOTWALK, *arguments])
        self.assertEqual(result.returncode, 0, result.stderr)
        return running.Profile(result.stdout, {}, result.stderr)

    def test_hooks_and_kernel_events(self):
        """A probe takes far longer to hit under emulation, so the workloads are small."""
        events = "alloc,page-faults,syscalls:sys_enter_read,libc:calloc"
        command = Workload(("Together", "Calls,100", "Allocations,300"), ("-Xmn8m",)).command(jdks.usual())
        profile = running.record(
            "-e", events, "-i", "32k", "--total", "--", *command, seconds=None, interval_us=None
        )
        self.assertAlmostEqual(
            profile.count(r"^\[alloc\].*Allocations\.work") / json.loads(profile.printed)["total"],
            1,
            delta=0.05,
        )
        for pattern in (
            r"^\[page-faults\].*Calls\.touch",
            r"^\[syscalls.*Calls\.read;.*\.read0;",
            r"^\[libc.*Calls\.compress.*Deflater_init;\w*calloc$",
        ):
            self.assertGreaterEqual(profile.count(pattern), 95, pattern)

    def test_allocations_in_a_cycle(self):
        """aarch64 has usable watchpoints from Linux 6.6."""
        release, machine = running.machine.shell("uname -rm").decode().split()
        command = truth.sites("cycle", 40, 1).command(jdks.usual())
        profile = running.record(
            "-e", "alloc", "-i", "16k", "--total", "--", *command, seconds=None, interval_us=None
        )
        self.remark = f"{profile.stats['approximate']} of {profile.stats['samples']} approximate"
        if machine == "aarch64" and tuple(map(int, release.split(".")[:2])) < (6, 6):
            self.assertEqual(profile.count(r"^\[approximate: no watchpoints\]"), profile.count())
            return
        comparison = truth.compare_sites(
            profile, {"alloc": json.loads(profile.printed.split("alloc ")[1].split("\n")[0])}
        )
        self.assertLess(comparison.worst_points, 8, comparison)
        self.assertGreater(profile.share(r"^Sites\.main.*(Small|\[\])$", among=r"Sites\.site"), 0.9)

    def test_locks_owners_and_safepoints(self):
        with running.started(simple("Stuck").command(jdks.usual())) as jvm:
            profile = running.record("-e", "lock,lock-owner,safepoint", jvm.pid, seconds=0.2)
        self.assertGreater(profile.count(r"^\[lock\]"), 3.9 * profile.stats["duration_ns"])
        self.assertAlmostEqual(
            profile.count(r"^\[lock-owner\].*Stuck\.") / profile.count(r"^\[lock\]"), 1, delta=0.05
        )

    def test_a_control_group_under_pure_version_2(self):
        group = f"/sys/fs/cgroup/pod/docker-{'ab' * 32}.scope"
        text = (
            f'mount -t cgroup2 none /sys/fs/cgroup && mkdir -p {group} && {{ "$0" --cgroup /pod -o collapsed & '
            "until grep -q 'NoNewPrivs:.1' /proc/$!/status; do sleep 1; done; "
            f'(echo 0 >{group}/cgroup.procs; exec "$@" >/dev/null); "$@" >/dev/null; kill $!; wait $!; }}'
        )
        profile = self.script(text, *Workload(("Known", "2")).command(jdks.usual()))
        self.assertEqual(profile.count(rf"^\[Known pid=\d+ container={'ab' * 6}\]"), profile.count())
        self.assertGreater(profile.count(r"Known\.spin"), 20)

    @each((0, 1))
    def test_a_cpu_that_comes_online_from_state(self, state):
        text = (
            "export cpu=/sys/devices/system/cpu/cpu1/online; echo 2 >/proc/sys/kernel/perf_event_paranoid; "
            f'echo {state} >$cpu; "$0" -o collapsed -- sh -c '
            """'echo 0 >$cpu; echo 1 >$cpu; taskset 2 "$@" >/dev/null; echo 0 >$cpu' sh "$@\""""
        )
        profile = self.script(text, *Workload(("Known", "2")).command(jdks.usual()))
        self.assertGreater(profile.count(r"Known\.spin"), 50)

    def test_a_cpu_taken_offline(self):
        text = (
            'cpu=/sys/devices/system/cpu/cpu1/online; echo 1 >$cpu && { "$0" -e cpu,wall -o collapsed "$1" & '
            "until grep -q 'NoNewPrivs:.1' /proc/$!/status; do sleep 1; done; "
            "sleep 1; echo 0 >$cpu; sleep 2; kill $!; wait $!; } && grep -q 0 $cpu"
        )
        with running.started(simple("Known").command(jdks.usual())) as jvm:
            profile = self.script(text, jvm.pid)
        self.assertGreater(profile.count(r"^\[cpu\];Known\.main"), 100)
        self.assertAlmostEqual(
            profile.count(r"^\[wall\];Known\.main") / profile.count(r"^\[wall\].*Finalizer"), 1, delta=0.1
        )

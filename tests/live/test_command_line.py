"""Targets, options, files, signals and refusals."""

import json
import os
import pty
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from support import jdks, perf, running
from support.cases import each
from support.paths import CLASSES, HOTWALK
from support.workloads import Workload, simple

NOBODY = 65534
WITHOUT_BTF = ("unshare", "-m", "sh", "-c", 'mount -t tmpfs none /sys/kernel/btf && exec "$@"', "sh")
CLOSING_LINE = r"hotwalk: \d+ samples, \d+ whole, \d+ broken.*, \d+ lost.*\n\Z"


class WithJvm(unittest.TestCase):
    def setUp(self):
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def start(self, workload=simple("Known"), *options):
        return self.enterContext(running.started(workload.command(jdks.usual(), *options)))

    def assert_refused(self, result, pattern, status=1):
        self.assertEqual((result.returncode, result.stdout), (status, ""), result.stderr)
        self.assertRegex(result.stderr, rf"\Ahotwalk: [^\n]*{pattern}[^\n]*\n\Z")


class Targets(WithJvm):
    runs_alone = True

    def test_main_class(self):
        jvm = self.start()
        result = running.hotwalk("record", "-d", "500ms", "Known")
        self.assertIn(f"CPU profile of Known, pid {jvm.pid}", result.stdout)
        self.assertRegex(result.stdout, r"\n *\d+\.\d\d% +\d+\.\d\d% +[\d.]+ m?s  Known\.spin\n")
        self.assertRegex(result.stderr, CLOSING_LINE)

    def test_main_class_that_two_jvms_run(self):
        pids = sorted((self.start().pid, self.start().pid))
        self.assert_refused(
            running.hotwalk("Known"), f"several JVMs run Known: {pids[0]}, {pids[1]}; give the pid"
        )

    @each(jdks.LONG_TERM)
    def test_command_from_its_first_instruction_on_jdk(self, version):
        profile = running.record(
            "--all-frames", "--", *Workload(("Known", "1")).command(jdks.get(version)), seconds=None
        )
        self.assertGreater(profile.count("Threads::create_vm"), 0)
        self.assertGreater(profile.share(r"Known\.spin"), 0.5)
        self.assertLessEqual(profile.stats["broken"], 0.01 * profile.stats["samples"], profile.messages)

    @each({"by_exec": "exec {}", "as_a_child": "{}; true"})
    def test_script_that_runs_a_jvm(self, script):
        command = shlex.join(map(str, Workload(("Known", "1")).command(jdks.usual())))
        profile = running.record("--", "sh", "-c", "sleep 0.1; " + script.format(command), seconds=None)
        self.assertGreater(profile.share(r"^Known\.main;.*Known\.spin"), 0.5)

    def test_a_jvm_in_a_pid_namespace_of_its_own(self):
        # The shell tells the pid that the JVM has out here.
        script = 'read -r pid rest </proc/self/stat; echo $pid; exec "$@"'
        with running.started(
            ["unshare", "-p", "-f", "sh", "-c", script, "sh", *simple("Names").command(jdks.usual())]
        ) as parent:
            try:
                profile = running.record("-t", parent.preamble[0])
            finally:
                running.machine.run(["sh", "-c", f"kill -9 {parent.preamble[0]}"])
        self.assertGreater(
            profile.count(r"^\[a-name-much-longer-than-the-kernel-keeps tid=\d+\];.*Names\.work"), 5
        )

    def test_inside_a_pid_namespace(self):
        command = Workload(("Names", "1")).command(jdks.usual())
        profile = running.record(
            "-t", "--", *command, seconds=None, prefix=("unshare", "-p", "-f", "--mount-proc")
        )
        self.assertGreater(
            profile.count(r"^\[a-name-much-longer-than-the-kernel-keeps tid=\d{1,3}\];.*Names\.work"), 20
        )


class Options(WithJvm):
    @each(jdks.LONG_TERM)
    def test_full_thread_names_on_jdk(self, version):
        profile = running.profile(simple("Names").command(jdks.get(version)), "-t")
        self.assertGreater(
            profile.share(r"^\[[^;]{16,} tid=|^\[café latin tid=|^\[日本語", among=r"Names\.work"), 0.9
        )
        for start in (
            "[a-name-much-longer-than-the-kernel-keeps tid=",
            "[café latin tid=",
            "[日本語 🚀 lone \ufffd tid=",
            "[a_b_c_[31m</script><img src=x onerror=alert(1)><!-- tid=",
            "[named-before-the-work tid=",
            "[named-before-the-end-of-work tid=",
        ):
            self.assertGreater(profile.count("^" + re.escape(start)), 0, start)
        self.assertGreater(profile.count("Names.größe𝒜;"), 0)

    @each((8, 17, 25))
    def test_hidden_class_names_have_no_numbers_on_jdk(self, version):
        profile = running.profile(simple("Megamorphic").command(jdks.get(version), "-XX:TieredStopAtLevel=1"))
        classes = {
            frame.rsplit(".", 1)[0] for frames, _ in profile.stacks for frame in frames if "Lambda" in frame
        }
        self.assertLessEqual({"Megamorphic$$Lambda", "java/lang/invoke/LambdaForm$MH"}, classes)
        self.assertEqual([name for name in classes if re.search(r"\d", name)], [])

    def test_filters(self):
        pid = self.start(simple("Megamorphic")).pid
        profile = running.record(
            "-I", "*.throughVtable", "-I", "Megamorphic.throughI?able", "-X", "itable stub", pid
        )
        self.assertEqual(profile.share("throughVtable|throughItable"), 1)
        self.assertTrue(profile.count("throughVtable") and profile.count("throughItable"))
        self.assertEqual(profile.count("itable stub"), 0)
        self.assertEqual(running.record("-a", "-I", "*_[j]", pid).share(r"_\[j\]"), 1)

    def test_total_sums_nanoseconds(self):
        profile = running.record_until(
            lambda whole: whole.stats["samples"] > 50,
            "--total",
            self.start().pid,
            seconds=0.3,
            interval_us=2000,
        )
        self.assertEqual(profile.count(), 2_000_000 * profile.stats["samples"])
        self.assertGreater(profile.stats["samples"], 50)

    def test_several_files_agree(self):
        pid = self.start().pid
        files = [
            argument
            for name in ("a-%p.folded", "b.txt", "c.html")
            for argument in ("-f", self.directory / name)
        ]
        result = running.hotwalk("-d", "0.5", *files, "--stats", self.directory / "stats", pid)
        self.assertEqual((result.returncode, result.stdout), (0, ""))
        self.assertEqual(
            {path.name for path in self.directory.iterdir()}, {f"a-{pid}.folded", "b.txt", "c.html", "stats"}
        )
        samples = json.loads((self.directory / "stats").read_text())["samples"]
        self.assertEqual(
            running.Profile((self.directory / f"a-{pid}.folded").read_text(), {}).count(), samples
        )
        for name in ("b.txt", "c.html"):
            self.assertIn(f"{samples} samples", (self.directory / name).read_text())

    @each({"dash": "-", "device": "/dev/stdout"})
    def test_format_on_standard_output(self, path):
        self.assertRegex(
            running.hotwalk("-d", "0.3", "-o", "collapsed", "-f", path, self.start().pid).stdout,
            r"(?m)^Known\.main;.* \d+$",
        )

    def test_progress_shows_only_on_a_terminal(self):
        pid = self.start().pid
        self.assertRegex(running.hotwalk("-d", "0.6", pid).stderr, r"\A" + CLOSING_LINE)
        master, terminal = pty.openpty()
        subprocess.run(
            [HOTWALK, "-d", "0.6", str(pid)], stderr=terminal, stdout=subprocess.DEVNULL, check=True
        )
        os.close(terminal)
        self.assertRegex(
            running.read_terminal(master), r"Ctrl-C stops\r\x1b\[Khotwalk: \d+ samples, \d+ whole"
        )


class PidsAndCommands(WithJvm):
    def test_several_pids_and_no_others(self):
        first, second, _ = self.start(), self.start(simple("Names")), self.start(simple("Megamorphic"))
        profile = running.record(first.pid, second.pid)
        self.assertTrue(profile.count(r"Known\.spin") and profile.count(r"Names\.work"))
        self.assertEqual(profile.count("Megamorphic"), 0)

    def test_jvm_that_is_still_starting(self):
        command = shlex.join(map(str, simple("Known").command(jdks.usual())))
        with subprocess.Popen(
            ["sh", "-c", f"sleep 0.2; exec {command}"], stdout=subprocess.DEVNULL
        ) as process:
            try:
                self.assertGreater(running.record(process.pid).count(r"Known\.spin"), 100)
            finally:
                process.kill()

    def test_command_passes_on_its_status_and_output(self):
        result = running.hotwalk(
            "-f",
            self.directory / "out.txt",
            "--",
            jdks.usual().tool("java"),
            "-cp",
            CLASSES,
            "Known",
            "not a number",
        )
        self.assertEqual(result.returncode, 1)
        self.assertIn("NumberFormatException", result.stderr)
        self.assertIn("samples", (self.directory / "out.txt").read_text())
        self.assertEqual(running.hotwalk("--", "sh", "-c", "exit 7").returncode, 7)

    def test_command_outlives_the_duration(self):
        output = self.directory / "out.folded"
        with running.recording(
            "-d", "0.5", "-f", output, "--", *simple("Known").command(jdks.usual())
        ) as hotwalk:
            running.wait_until(output.exists, "the profile is written")
            self.assertIsNone(hotwalk.poll())
            hotwalk.terminate()
            self.assertEqual(hotwalk.wait(), 128 + signal.SIGTERM)

    def test_command_and_files_belong_to_the_user_of_sudo(self):
        environment = {**os.environ, "SUDO_UID": str(NOBODY), "SUDO_GID": str(NOBODY)}
        self.assertEqual(
            running.hotwalk("--", "sh", "-c", "id -u; id -G", env=environment).stdout, f"{NOBODY}\n{NOBODY}\n"
        )
        running.hotwalk("-d", "0.1", "-f", self.directory / "out.html", self.start().pid, env=environment)
        self.assertEqual((self.directory / "out.html").stat().st_uid, NOBODY)


class SystemCalls(WithJvm):
    runs_alone = True

    def test_a_warm_walk_makes_no_system_call(self):
        """Each drain and each new period of the timer takes a few."""
        pid = self.start(simple("Known", 10), "-Xint").pid
        with running.recording("-i", "100us", "--stats", self.directory / "stats", pid) as hotwalk:
            time.sleep(2)
            calls = perf.count_system_calls(hotwalk.pid, seconds=1)
            hotwalk.terminate()
            hotwalk.wait()
        stats = json.loads((self.directory / "stats").read_text())
        self.assertGreater(calls, 0)
        self.assertLess(calls, 0.1 * stats["samples"] * 1e9 / stats["duration_ns"])

    def test_the_mappings_are_not_read_again_for_each_library(self):
        pid, trace = self.start(simple("Names")).pid, self.directory / "trace"
        time.sleep(1)
        profile = running.record(pid, prefix=("strace", "-q", "-e", "trace=openat", "-o", trace))
        self.assertGreater(profile.count("clock_gettime"), 0)
        self.assertEqual(trace.read_text().count('"maps"'), 1)


class Endings(WithJvm):
    @each({"sigint": signal.SIGINT, "sigterm": signal.SIGTERM, "the_targets_death": None})
    def test_recording_is_written_after(self, number):
        jvm, output = self.start(), self.directory / "out.collapsed"
        with running.recording("-f", output, jvm.pid) as hotwalk:
            time.sleep(0.4)
            self.assertEqual(list(self.directory.iterdir()), [])
            hotwalk.send_signal(number) if number else jvm.kill()
            self.assertEqual(hotwalk.wait(), 0)
            self.assertRegex(hotwalk.stderr.read(), CLOSING_LINE)
        self.assertIn("Known.spin", output.read_text())

    def test_a_killed_recording_leaves_the_old_file_and_the_jvm(self):
        jvm, output = self.start(), self.directory / "out.html"
        output.write_text("old")
        with running.recording("-f", output, jvm.pid):
            pass
        self.assertEqual(
            [(path.name, path.read_text()) for path in self.directory.iterdir()], [("out.html", "old")]
        )
        self.assertIsNone(jvm.poll())

    def test_privileges_are_dropped(self):
        sys_admin, sys_module, setuid, net_admin = 21, 16, 7, 12
        with running.recording(self.start().pid) as hotwalk:
            running.wait_until(
                lambda: not int(running.status_field(hotwalk.pid, "CapPrm"), 16) >> sys_admin & 1, "they are"
            )
            held = int(running.status_field(hotwalk.pid, "CapPrm"), 16)
        self.assertEqual([bit for bit in (sys_module, setuid, net_admin) if held >> bit & 1], [])

    def test_a_planted_link_is_not_followed(self):
        victim, output = self.directory / "victim", self.directory / "out.txt"
        victim.write_text("precious")
        output.symlink_to(victim)
        os.lchown(output, NOBODY, NOBODY)
        self.assertEqual(running.hotwalk("-d", "0.1", "-f", output, self.start().pid).returncode, 0)
        self.assertEqual((victim.read_text(), output.is_symlink()), ("precious", False))

    def test_one_failed_output_does_not_cost_the_others(self):
        result = running.hotwalk(
            "-d", "0.3", "-f", "/dev/full", "-f", self.directory / "out.txt", self.start().pid
        )
        self.assertEqual(result.returncode, 1)
        self.assertIn("cannot write /dev/full: No space left on device", result.stderr)
        self.assertIn("Known.spin", (self.directory / "out.txt").read_text())


class Doctor(WithJvm):
    def test_all_is_well(self):
        result = running.hotwalk("doctor", self.start().pid)
        self.assertEqual((result.returncode, result.stderr), (0, ""), result.stdout)
        for subject in ("kernel", "BTF", "capabilities", "lockdown", "perf", "sampling", "target"):
            self.assertRegex(result.stdout, rf"(?m)^ok +{subject} ")
        self.assertRegex(result.stdout, r"(?m)^(ok|note) +watchpoints .*-e alloc")
        self.assertRegex(
            result.stdout, rf"JDK {jdks.usual().version}\n.*will be inferred.*\+DebugNonSafepoints"
        )

    def test_says_what_to_change(self):
        result = running.hotwalk("doctor", "com.example.NotRunning", prefix=WITHOUT_BTF)
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stdout, r"(?s)FAIL +BTF [^\n]*--btf FILE.*FAIL +target +no JVM runs")

    def test_lockdown(self):
        script = (
            "mount -t tmpfs none /sys/kernel && mkdir /sys/kernel/security && "
            'echo "$0" >/sys/kernel/security/lockdown && exec "$@"'
        )
        result = running.hotwalk(
            "doctor", prefix=("unshare", "-m", "sh", "-c", script, "none integrity [confidentiality]")
        )
        self.assertRegex(result.stdout, "FAIL +lockdown .*boot with lockdown=integrity")

    def test_btf_from_a_file(self):
        script = (
            "b=$(mktemp) && cp /sys/kernel/btf/vmlinux $b && mount -t tmpfs none /sys/kernel/btf && "
            '"$@" --btf $b; s=$?; rm $b; exit $s'
        )
        profile = running.record(self.start().pid, prefix=("unshare", "-m", "sh", "-c", script, "sh"))
        self.assertGreater(profile.share(r"^Known\.main;.*Known\.spin", among="Known"), 0.9)
        self.assertLessEqual(profile.stats["broken"], 0.002 * profile.stats["samples"], profile.messages)
        self.assert_refused(
            running.hotwalk("--btf", "/proc/version", self.start().pid), "holds no kernel BTF.*; make it"
        )


class Refusals(WithJvm):
    def test_no_such_process(self):
        with subprocess.Popen(["true"]) as gone:
            pass
        self.assert_refused(running.hotwalk(gone.pid), f"no process has pid {gone.pid}; find")
        self.assert_refused(running.hotwalk("com.example.NotRunning"), "no JVM runs .*; give its pid")

    def test_not_a_jvm(self):
        self.assert_refused(
            running.hotwalk(os.getpid()), "is not a HotSpot JVM.*; give the pid of a java process"
        )
        self.assert_refused(running.hotwalk("--", "true"), "ran no HotSpot JVM.*; give")
        self.assert_refused(
            running.hotwalk("--", "no-such-command"),
            "cannot run no-such-command: No such file.*; give",
            status=127,
        )

    def test_missing_privileges(self):
        self.directory.chmod(0o755)
        command = [shutil.copy(HOTWALK, self.directory), str(self.start().pid)]
        self.assert_refused(
            subprocess.run(command, user=NOBODY, capture_output=True, text=True),
            "not privileged.*; run with sudo",
        )

    def test_missing_btf(self):
        self.assert_refused(
            running.hotwalk(self.start().pid, prefix=WITHOUT_BTF), "BTF is missing.*; .*CONFIG_DEBUG_INFO_BTF"
        )

    @each({"missing_directory": "missing/out.html", "a_directory": ".", "read_only": "/proc/out.html"})
    def test_unwritable_path_before_the_command_runs(self, path):
        result = running.hotwalk(
            "-o", "html", "-f", self.directory / path, "--", "touch", self.directory / "ran"
        )
        self.assert_refused(result, "cannot write .*; name a file")
        self.assertFalse((self.directory / "ran").exists())

    @each(
        {
            "no_target": ("no target",),
            "no_command": ("no command follows", "--"),
            "target_and_command": ("give one or the other", "0", "--", "true"),
            "duration": ("'soon' is no duration", "-d", "soon", "0"),
            "bare_interval": ("a bare number is nanoseconds", "-i", "10", "0"),
            "interval_for_lock": ("lock takes no interval.*leave out -i 1ms", "-e", "lock", "-i", "1ms", "0"),
            "time_for_bytes": ("'1ms' is no interval for alloc", "-e", "offcpu,alloc", "-i", "1ms", "0"),
            "huge_size": ("'2000m' is no interval for alloc", "-e", "cpu,alloc", "-i", "2000m", "0"),
            "long_interval": (r"-i 2m is 120 s .* the recording \(30 s\)", "-i", "2m", "-d", "30", "0"),
            "long_interval_in_top": (r"that top shows \(10 s\)", "top", "-i", "11s", "0"),
            "long_interval_in_agent": (
                r"a period \(1 s\)",
                "agent",
                "-i",
                "2s",
                "--period",
                "1",
                "--listen",
                "1",
                "0",
            ),
            "event": ("unknown event 'heat'", "-e", "heat", "0"),
            "state": ("unknown state 'busy'", "--state", "java,busy", "0"),
            "limit": ("'0' is no number of threads", "--threads-per-tick", "java=0", "0"),
            "limit_without_ticks": ("offcpu has no ticks", "-e", "offcpu", "--threads-per-tick", "5", "0"),
            "format": ("unknown format 'gif'", "-o", "gif", "0"),
            "extension": ("no format has the extension of 'out.gif'", "-f", "out.gif", "0"),
        }
    )
    def test_wrong_usage(self, pattern, *arguments):
        self.assert_refused(running.hotwalk(*arguments), pattern, status=2)

"""Finding JVMs as they come and go."""

import contextlib
import os
import re
import secrets
import shlex
import signal
import subprocess
import time
from pathlib import Path

from live.test_command_line import WithJvm
from support import jdks, running
from support.cases import each
from support.namespace import Namespace
from support.paths import BUILD, CLASSES, NATIVE
from support.workloads import LIFETIME, Workload, simple


class WithNamespace(WithJvm):
    def setUp(self):
        super().setUp()
        self.stack = self.enterContext(contextlib.ExitStack())
        self.namespace = Namespace(self.stack)

    @contextlib.contextmanager
    def recording(self, *arguments):
        """Yields a list, which gets the profile."""
        output, result = self.directory / "out.collapsed", []
        with running.recording(
            "-i", "1ms", "-f", output, *arguments, prefix=self.namespace.prefix
        ) as hotwalk:
            yield result, hotwalk
            os.kill(hotwalk.own_pid, signal.SIGTERM)
            self.assertEqual(hotwalk.wait(), 0)
            result.append(running.Profile(output.read_text(), {}, hotwalk.stderr.read()))


class Hosts(WithNamespace):
    def test_all_jvms_are_found_as_they_start_and_no_others(self):
        outsider = self.start(simple("Megamorphic"))
        first = self.namespace.start(simple("Known").command(jdks.get(8)))
        with self.recording("--all-jvms", "-t") as (result, _):
            nested = Namespace(self.stack, self.namespace).start(simple("Names").command(jdks.get(25)))
            time.sleep(0.6)
            for pid in (first[0], nested[0]):
                os.kill(pid, signal.SIGKILL)
            for _ in range(3):
                self.namespace.run([jdks.get(17).tool("java"), "-cp", CLASSES, "Calls", "10", "200000"])
        (profile,) = result
        self.assertGreater(profile.count(rf"^\[Known pid={first[-1]}\b.*Known\.spin"), 50)
        self.assertGreater(
            profile.count(rf"^\[Names pid={nested[-2]}\b[^;]*;\[a-name-much-longer.*Names\.work"), 0
        )
        self.assertEqual(len({frames[0] for frames, _ in profile.stacks if "Calls.read" in frames}), 3)
        self.assertEqual((profile.count("Megamorphic"), outsider.poll()), (0, None))

    def test_a_jvm_that_lives_for_a_moment(self):
        with self.recording("--all-jvms", "-e", "cpu,exception") as (result, _):
            self.namespace.run([jdks.usual().tool("java"), "-Xshare:off", "-Xint", "-version"])
        self.assertGreater(result[0].count("System.initPhase"), 0)

    def test_a_reused_pid_is_not_taken_for_the_jvm(self):
        outer, inner = self.namespace.start(simple("Known").command(jdks.usual()))
        with self.recording("--all-jvms") as (result, hotwalk):
            time.sleep(0.2)
            os.kill(hotwalk.own_pid, signal.SIGSTOP)
            os.kill(outer, signal.SIGKILL)
            running.wait_until(lambda: not Path(f"/proc/{outer}").exists(), "the JVM is gone")
            script = f'echo {inner - 1} >/proc/sys/kernel/ns_last_pid; "$@" & [ $! = {inner} ] && wait'
            self.namespace.start(["sh", "-c", script, "sh", *simple("Leaves").command(jdks.usual())])
            os.kill(hotwalk.own_pid, signal.SIGCONT)
            hotwalk.send_signal(signal.SIGCONT)  # nsenter stops with its child
            time.sleep(0.4)
        (profile,) = result
        self.assertGreater(profile.share(r"Known\.main", among=rf"^\[Known pid={inner}\b"), 0.7)
        self.assertEqual(profile.count(r"^\[Known .*Leaves|^\[Leaves .*Known"), 0)
        self.assertGreater(profile.count(rf"^\[Leaves pid={inner}\b.*Leaves\.round"), 50)

    def test_a_shared_library_is_opened_once(self):
        for _ in range(3):
            self.namespace.start(simple("Known").command(jdks.usual()))
        with self.recording("--all-jvms") as (result, hotwalk):
            time.sleep(0.3)
            opened = running.open_files(hotwalk.own_pid)
        self.assertEqual(sum(path.endswith("/libjvm.so") for path in opened), 1)
        self.assertEqual(len({frames[0] for frames, _ in result[0].stacks}), 3)

    def test_a_control_group_with_its_container_id(self):
        hierarchy = next(
            path
            for path in map(Path, ("/sys/fs/cgroup/pids", "/sys/fs/cgroup"))
            if (path / "cgroup.procs").exists()
        )
        container = secrets.token_hex(32)
        group = hierarchy / f"hotwalk-test-{os.getpid()}"
        inner = group / f"cri-{container}.scope"
        inner.mkdir(parents=True)
        self.addCleanup(
            lambda: [
                running.wait_until(
                    lambda: not subprocess.call(["rmdir", path], stderr=subprocess.DEVNULL), "it is empty"
                )
                for path in (inner, group)
            ]
        )
        self.addCleanup(self.namespace.end)
        joining = ["sh", "-c", f'echo 0 >{inner}/cgroup.procs; exec "$@"', "sh"]

        self.namespace.start(simple("Megamorphic").command(jdks.usual()))
        moved = self.namespace.start(simple("Names").command(jdks.usual()))
        with self.recording("--cgroup", group) as (result, _):
            self.namespace.start([*joining, *simple("Known").command(jdks.usual())])
            (group / "cgroup.procs").write_text(str(moved[0]))
            time.sleep(2.6)
        (profile,) = result
        self.assertGreater(profile.count(rf"^\[Known pid=\d+ container={container[:12]}\];Known\.main"), 50)
        self.assertGreater(profile.count(r"Names\.work"), 0)
        self.assertEqual(profile.count("Megamorphic"), 0)
        self.assert_refused(running.hotwalk("--cgroup", self.directory), "is no control group; give")

    def test_arguments_and_variables_are_never_exported(self):
        (self.directory / "arguments").write_text(f"-cp {CLASSES} -Dpassword=hunter2 Together")
        self.namespace.start(
            [
                "env",
                "KEY=hunter2",
                jdks.usual().tool("java"),
                f"@{self.directory}/arguments",
                "Names,600,hunter2",
            ]
        )
        paths = [self.directory / f"out.{extension}" for extension in ("html", "txt", "jfr", "otlp")]
        with self.recording("--all-jvms", *(part for path in paths for part in ("-f", path))):
            time.sleep(0.3)
        for path in paths:
            self.assertEqual(
                (b"Together" in path.read_bytes(), b"hunter2" in path.read_bytes()), (True, False), path
            )


class Commands(WithNamespace):
    def record(self, *arguments):
        return running.record(*arguments, seconds=None, prefix=self.namespace.prefix)

    def test_several_jvms_have_process_frames_and_one_has_none(self):
        java = shlex.join(map(str, Workload(("Calls", "10", "200000")).command(jdks.usual())))
        several = self.record("--", "sh", "-c", f"{java}; {java}; true")
        self.assertEqual(len({frames[0] for frames, _ in several.stacks if "Calls.read" in frames}), 2)
        self.assertEqual(several.share(r"^\[Calls pid=\d+", among=r"Calls\.read"), 1)
        self.assertEqual(self.record("--", "sh", "-c", f"{java}; true").count(r"^\[\w* ?pid="), 0)

    def test_a_client_that_leaves_the_work_to_an_older_jvm(self):
        _, inner = self.namespace.start(simple("Known").command(jdks.usual()))
        ticks = f"$(cut -d' ' -f14 /proc/{inner}/stat)"
        client = (
            "--",
            "sh",
            "-c",
            f"end=$(({ticks} + 40)); until [ {ticks} -gt $end ]; do sleep 0.1; done; exit 3",
        )
        result = running.hotwalk(*client, prefix=self.namespace.prefix)
        self.assertRegex(
            result.stderr,
            rf"another JVM .*: Known, pid {inner}, took .* add --all-jvms\n.*ran no HotSpot JVM",
        )
        result = running.hotwalk(
            "--all-jvms", "-o", "collapsed", "-f", "-", *client, prefix=self.namespace.prefix
        )
        self.assertEqual(result.returncode, 3)
        self.assertGreater(
            running.Profile(result.stdout, {}).count(rf"^\[Known pid={inner}\b.*Known\.spin"), 10
        )
        self.assertNotIn("another JVM", result.stderr)


class Launchers(WithNamespace):
    def assert_found(self, name):
        result = running.hotwalk("-d", "0.1", name, prefix=self.namespace.prefix)
        self.assertRegex(result.stdout, rf"\ACPU profile of {name}, pid ", result.stderr)

    def embedding(self, version, seconds):
        return [NATIVE / "embed", jdks.get(version).libjvm, f"-Djava.class.path={CLASSES}", seconds]

    @each({"its_main_class": (21, "Embedded"), "the_program_on_jdk_8": (8, "embed")})
    def test_an_embedded_jvm_is_known_by(self, version, name):
        outer, _ = self.namespace.start(self.embedding(version, LIFETIME))
        running.wait_for_cpu_time(outer, 0.1)
        self.assert_found(name)

    def test_an_embedded_jvm_gets_its_name_once_the_class_is_loaded(self):
        result = running.hotwalk("--", *self.embedding(25, "2"))
        self.assertIn("CPU profile of Embedded, pid ", result.stdout)

    def test_a_main_class_in_an_argument_file(self):
        (self.directory / "arguments").write_text(f"-cp {CLASSES} Known\n")
        self.namespace.start([jdks.usual().tool("java"), f"@{self.directory / 'arguments'}", LIFETIME])
        self.assert_found("Known")


class Musl(WithJvm):
    def test_stacks_through_its_libc_are_whole(self):
        """A command must run some JVM."""
        script = f"{jdks.usual().tool('java')} -version; exec {NATIVE / 'musl_calls'} 3"
        profile = running.record("--all-frames", "--", "sh", "-c", script, seconds=None)
        in_libc = r"libc\.so\+0x[0-9a-f]+"
        first, other = rf"^{in_libc};main;work;sort_words", rf"^{in_libc};{in_libc};work;sort_words"
        self.assertEqual(profile.share(f"{first}|{other}", among=r"^[^[].*sort_words"), 1)
        for root in (first, other):
            for called in ("snprintf", "strtod", r"qsort\w*;.*compare"):
                self.assertGreater(profile.count(f"{root};{called}"), 0)
        self.assertGreater(
            profile.share(r"^[^[]", among=rf"^(?!.*process exited).*({in_libc}|sort_words)"), 0.99
        )

    def test_thread_layout(self):
        """No JDK for musl is packaged where the others come from, so a program stands in for one."""
        with running.started([NATIVE / "musl_threads"]) as process, open(
            f"/proc/{process.pid}/mem", "rb"
        ) as memory:
            threads = [[int(word, 0) for word in line.split()] for line in process.preamble]
            slot = int(
                subprocess.check_output(
                    [BUILD / "tests/find-slot", *map(str, (process.pid, *threads[0][:2]))]
                )
            )
            mappings = [
                [int(end, 16) for end in re.match(r"(\w+)-(\w+)", line).groups()]
                for line in Path(f"/proc/{process.pid}/maps").read_text().splitlines()
            ]
            for _, pointer, kept, in_stack in threads:
                self.assertEqual(int.from_bytes(os.pread(memory.fileno(), 8, pointer + slot), "little"), kept)
                # The thread pointer bounds the stack's copy.
                self.assertTrue(
                    any(start <= in_stack < pointer < min(end, in_stack + 4096) for start, end in mappings)
                )

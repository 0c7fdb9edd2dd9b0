"""Finding JVMs as they come and go."""

import contextlib
import os
import re
import secrets
import signal
import subprocess
import time
from pathlib import Path

from live.test_command_line import WithJvm
from support import jdks, running
from support.namespace import Namespace
from support.paths import BUILD, CLASSES, NATIVE
from support.workloads import simple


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


class Musl(WithJvm):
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

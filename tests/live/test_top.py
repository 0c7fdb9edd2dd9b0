"""The live view, on a real terminal."""

import contextlib
import re
import shlex

from live.test_command_line import WithJvm
from support import jdks, readers, running
from support.namespace import Namespace
from support.paths import HOTWALK
from support.workloads import simple


class Top(WithJvm):
    def tmux(self, *arguments):
        return readers.output_of("tmux", "-u", "-S", self.directory / "socket", "-f", "/dev/null", *arguments)

    def open(self, *command):
        self.tmux(
            "new-session",
            "-d",
            "-x",
            130,
            "-y",
            32,
            shlex.join(map(str, command)) + '; echo "ended with $?"; sleep 60',
        )
        self.addCleanup(self.tmux, "kill-server")

    def see(self, pattern, *keys):
        if keys:
            self.tmux("send-keys", *keys)
        running.wait_until(
            lambda: re.search(pattern, self.tmux("capture-pane", "-p")), f"the screen shows {pattern}"
        )

    def test_choosing_a_jvm_and_drilling_down(self):
        namespace = Namespace(self.enterContext(contextlib.ExitStack()))
        namespace.start(simple("Names").command(jdks.usual()))
        pid = namespace.start(simple("Known").command(jdks.usual(), "-Xint"))[-1]
        self.open(*namespace.prefix, HOTWALK, "top", "-e", "wall", "-I", "Known.main")
        self.see(rf"Choose a JVM\n.*\n.* Names\n +{pid} .* Known\n")
        self.see(
            rf"Wall-clock profile of Known, pid {pid}\n.*\nWhere the time went: application 100.0%\n"
            r"Pauses: .*\n.*METHOD\n +\d+\.\d% .* Known\.spin\n",
            "Down",
            "Enter",
        )
        self.see(r"THREAD\n +100\.0% \S+ +java \d+%.* main tid=\d+")
        self.see(r"CALLERS OF Known\.spin\n.* Known\.small\n", "Enter")
        self.see(r"CALLERS OF Known\.small\n.* Known\.lambda\$descend\$0\n", "Enter")
        self.see(r"METHOD IN \[main tid=\d+\]\n", "Left", "Left", "Tab", "Enter")
        self.see(r"OWN .* APPLICATION'S METHOD IN .*\n.* Known\.spin\n", "a")
        self.see("ended with 0", "q")

    def test_names_stay_text(self):
        self.open(HOTWALK, "top", self.start(simple("Names")).pid)
        self.see(re.escape("a_b_c_[31m</script>") + "|日本語 🚀 lone", "Tab")
        self.see("ended with 0", "C-c")

    def test_without_a_terminal_it_prints_each_screen(self):
        result = running.hotwalk("top", "-d", "1.5", self.start().pid)
        self.assertEqual(
            (result.returncode, result.stdout.count("METHOD\n") > 1, "\x1b" in result.stdout),
            (0, True, False),
        )
        self.assertIn("Known.spin", result.stdout)

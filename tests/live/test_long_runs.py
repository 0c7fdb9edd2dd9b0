"""What only happens to an agent that has run for a while."""

import os
import re
import signal
import time
import urllib.request

from live.test_hosts import WithNamespace
from live.test_waiting import crowd
from support import jdks, running
from support.receiver import free_port
from support.workloads import simple

WARM_UP_SECONDS = 60


class StaleNames(WithNamespace):
    mostly_waits = True

    def known_frames(self, port):
        time.sleep(0.1)
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"http://127.0.0.1:{port}/metrics") as response:
            return int(re.search(rb"\nhotwalk_known_frames (\d+)", response.read())[1])

    def periods(self):
        return sorted(self.directory.glob("hotwalk-*.collapsed"))

    def test_they_are_dropped_and_stacks_stay_right(self):
        jdk, port = jdks.usual(), free_port()
        # Its one busy thread is of no interest here.
        self.namespace.start(["nice", "-n", "19", *crowd(8).command(jdk)])
        options = ("-e", "wall", "-i", "2ms", "--all-frames", "--lines", "--period", "1s", "-o", "collapsed")
        with running.recording(
            "agent", *options, "--directory", self.directory, "--listen", port, prefix=self.namespace.prefix
        ) as agent:
            time.sleep(WARM_UP_SECONDS + 2)
            self.namespace.start(simple("Javac").command(jdk))
            readings = [0]
            running.wait_until(
                lambda: readings.append(self.known_frames(port)) or readings[-1] < max(readings) / 2,
                "names are dropped",
            )
            before = self.periods()
            running.wait_until(lambda: len(self.periods()) > len(before) + 2, "more periods have ended")
            os.kill(agent.own_pid, signal.SIGTERM)
            self.assertEqual(agent.wait(), 0)

        early = before[10].read_text()
        late = "".join(path.read_text() for path in self.periods()[len(before) - 1 :])

        def sleepers(text):
            return set(re.findall(r"^\[Crowd .*Crowd\.(?:sleeping|waiting|parked).*(?= \d+$)", text, re.M))

        self.assertGreaterEqual(len(sleepers(early)), 3)
        self.assertEqual(sleepers(late), sleepers(early))
        verdict = running.check_stacks("\n".join(re.findall(r"^\[Javac [^;]*;(.*)", late, re.M)), jdk.home)
        self.assertEqual(verdict["impossible"], 0, verdict)
        self.assertLessEqual(verdict["broken"], 0.0005 * verdict["samples"], verdict)
        self.assertGreater(verdict["edges_with_line"], 10000, verdict)

"""Continuous profiling: files, pushes and the endpoints."""

import base64
import gzip
import http.client
import os
import re
import signal
import time

from live.test_command_line import WithJvm
from support import readers, running
from support.cases import each
from support.receiver import free_port, make_certificate, receiving
from support.workloads import simple

TOKEN = "0123456789abcdef0123"


class WithAgent(WithJvm):
    def agent(self, *arguments, workload=simple("Known"), **options):
        self.jvm = self.start(workload)
        return self.enterContext(
            running.recording("agent", "--period", "300ms", *arguments, self.jvm.pid, **options)
        )

    def stop(self, agent):
        """Gives the number of samples that it took, and its messages."""
        agent.terminate()
        self.assertEqual(agent.wait(), 0)
        messages = agent.stderr.read()
        return int(re.search(r"(\d+) samples, \d+ whole", messages)[1]), messages

    def file(self, name, text):
        (self.directory / name).write_text(text)
        return self.directory / name

    def series_of(self, server):
        """Each has its labels, and the file of its profile."""
        for request in server.accepted():
            for series in readers.message("pyroscope", request.body)["series"]:
                (self.directory / "pushed").write_bytes(series["samples"][0]["pprof"][0])
                yield {
                    label["name"][0].decode(): label["value"][0].decode() for label in series["labels"]
                }, self.directory / "pushed"

    def count_otlp(self, server):
        return sum(
            sample.values["samples/count"]
            for request in server.accepted()
            for sample in readers.otlp(gzip.decompress(request.body))
        )


class Files(WithAgent):
    def test_nothing_is_lost_between_periods(self):
        # On a shared CPU, the 120 samples of the default interval would scatter by 4%.
        agent = self.agent("--directory", self.directory, "-e", "wall", "-i", "500us")
        running.wait_until(lambda: len(list(self.directory.glob("hotwalk-*"))) >= 4, "there are files")
        taken, _ = self.stop(agent)
        paths = sorted(self.directory.iterdir())
        merged = running.Profile(running.hotwalk("report", "-o", "collapsed", "-t", *paths).stdout, {})
        self.assertEqual(merged.count(), taken)
        # A thread that never wakes is in every period.
        for path in paths[:-1]:
            self.assertTrue(any(sample.labels["thread"] == "Finalizer" for sample in readers.pprof(path)))
        self.assertAlmostEqual(merged.count(r"^\[Finalizer ") / merged.count(r"^\[main "), 1, delta=0.05)

    def test_the_oldest_files_go_and_no_others(self):
        kept, old = self.file("notes.txt", "x" * 50000), self.file(
            "hotwalk-20200101T000000.000Z.jfr", "x" * 9000
        )
        variables = {
            "HOTWALK_DIRECTORY": str(self.directory),
            "HOTWALK_MAX_SIZE": "20k",
            "HOTWALK_OUTPUT": "jfr",
            "HOTWALK_PERIOD": "1h",
        }
        agent = self.agent(env={**os.environ, **variables})
        seen = set()
        running.wait_until(
            lambda: seen.update(self.directory.glob("hotwalk-*")) or len(seen) > 7, "files have come and gone"
        )
        self.assertFalse(any("socket" in name for name in running.open_files(agent.pid)))
        self.stop(agent)
        left = sorted(self.directory.glob("hotwalk-*.jfr"))
        self.assertTrue(kept.exists() and not old.exists() and min(seen - {old}) not in left)
        self.assertTrue(10000 < sum(path.stat().st_size for path in left) <= 20 << 10)

    @each(
        {
            "nowhere": (2, "nowhere to put profiles"),
            "two_receivers": (
                2,
                "give one",
                "--otlp",
                "http://127.0.0.1:9",
                "--pyroscope",
                "http://127.0.0.1:9",
            ),
            "label": (2, "'a-b' is no label", "--label", "a-b=c", "--listen", "1"),
            "url": (1, "URL is not understood", "--otlp", "127.0.0.1:9"),
            "password_in_url": (
                1,
                r"(?!.*hunter2)holds credentials",
                "--otlp",
                "http://u:hunter2@127.0.0.1:9",
            ),
            "credentials_in_the_clear": (
                1,
                "in the clear; use an https URL",
                "--otlp",
                "http://receiver.invalid",
                "--credentials-file",
                "/dev/null",
            ),
            "empty_token": (1, "must hold one line", "--listen", "1", "--token-file", "/dev/null"),
            "directory": (1, "cannot write /missing", "--directory", "/missing"),
        }
    )
    def test_refusal_of(self, status, pattern, *arguments):
        self.assert_refused(running.hotwalk("agent", *arguments, os.getpid()), pattern, status)


class Pushes(WithAgent):
    def test_pyroscope_gets_a_series_for_each_event_over_tls(self):
        certificate = make_certificate(self.directory, "server")
        with receiving(certificate=certificate) as server:
            agent = self.agent(
                "--pyroscope",
                server.url.replace("127.0.0.1", "localhost") + "/prefix/",
                "--ca-file",
                certificate,
                "-e",
                "cpu,wall",
                "--label",
                "env=a b,zone=z",
                "--tenant",
                "team",
                "--credentials-file",
                self.file("credentials", "\ufeffuser:pass\r\n"),
            )
            running.wait_until(server.accepted, "a push has come")
            taken, _ = self.stop(agent)
        request, pushed = server.requests[0], 0
        self.assertEqual(request.path, "/prefix/push.v1.PusherService/Push")
        self.assertEqual(
            (request.headers["Authorization"], request.headers["X-Scope-OrgID"]),
            ("Basic dXNlcjpwYXNz", "team"),
        )
        for labels, path in self.series_of(server):
            self.assertIn(labels["__name__"], ("process_cpu", "wall"))
            self.assertEqual(
                [labels[name] for name in ("service_name", "pid", "env")], ["Known", str(self.jvm.pid), "a b"]
            )
            pushed += sum(readers.sums(readers.pprof(path), "samples/count").values())
        self.assertEqual(pushed, taken)

    def test_nothing_is_lost_to_an_outage_or_a_slow_or_busy_receiver(self):
        port = free_port()
        agent = self.agent(
            "--otlp",
            f"http://127.0.0.1:{port}",
            "--timeout",
            "2s",
            "--service",
            "shop",
            "--credentials-file",
            self.file("token", TOKEN),
        )
        self.assertIn("cannot be reached", agent.stderr.readline())
        with receiving([200, 429, 200, "trickle", 200, 503, 200, "hang up"], port) as server:
            running.wait_until(lambda: len(server.requests) > 9, "the trouble is over")
            taken, messages = self.stop(agent)
        self.assertEqual(self.count_otlp(server), taken)
        self.assertIn(" 0 lost", messages)
        self.assertGreaterEqual(server.requests[2].time - server.requests[1].time, 0.99)
        request = server.requests[0]
        self.assertEqual(
            [request.path, request.headers["Content-Type"], request.headers["Authorization"]],
            ["/v1development/profiles", "application/x-protobuf", f"Bearer {TOKEN}"],
        )
        self.assertEqual(readers.otlp(gzip.decompress(request.body))[0].labels["service.name"], "shop")

    @each({"a_full_queue": ([429, 429], "--queue-size", "1"), "a_refusal": ([400, 307],)})
    def test_what_is_dropped_is_counted_after(self, script, *arguments):
        with receiving(script) as server:
            agent = self.agent("--otlp", server.url, *arguments)
            running.wait_until(server.accepted, "a push has come")
            taken, messages = self.stop(agent)
        dropped = int(re.search(r"requests with (\d+) samples were dropped", messages)[1])
        self.assertEqual((self.count_otlp(server) + dropped, dropped > 0), (taken, True))
        self.assertEqual({request.path for request in server.requests}, {"/v1development/profiles"})

    @each(
        {
            "another_issuer": ("DNS:localhost,IP:127.0.0.1", False, "self-signed"),
            "another_name": ("DNS:other.invalid", True, "mismatch"),
        }
    )
    def test_nothing_is_sent_to_a_certificate_of(self, subject, is_trusted, reason):
        certificate = make_certificate(self.directory, "server", subject)
        with receiving(certificate=certificate) as server:
            agent = self.agent(
                "--otlp", server.url, "--timeout", "1s", *(["--ca-file", certificate] if is_trusted else [])
            )
            self.assertRegex(agent.stderr.readline(), f"its certificate is not trusted .*{reason}")
            self.assertIn("were dropped, and 0 delivered", self.stop(agent)[1])
        self.assertEqual(server.requests, [])

    def test_a_large_profile_is_split_and_sent_on_sigterm(self):
        with receiving() as server:
            agent = self.agent(
                "--pyroscope",
                server.url,
                "--period",
                "1h",
                "-i",
                "100us",
                workload=simple("Branches", options=("-Xint",)),
            )
            start = running.cpu_nanoseconds(self.jvm.pid)
            running.wait_until(
                lambda: running.cpu_nanoseconds(self.jvm.pid) > start + 3e9, "there are 30,000 samples"
            )
            self.assertEqual(server.requests, [])
            taken, _ = self.stop(agent)
        sizes, pushed = [], 0
        for _, path in self.series_of(server):
            samples = readers.pprof(path)
            sizes.append((len(samples), len(gzip.decompress(path.read_bytes()))))
            pushed += sum(sample.values["samples/count"] for sample in samples)
        self.assertTrue(
            len(sizes) > 1 and all(count <= 16000 and size <= 4 << 20 for count, size in sizes), sizes
        )
        self.assertEqual(pushed, taken)


class Endpoints(WithAgent):
    def listen(self, *arguments):
        self.port = free_port()
        return self.agent("--listen", self.port, *arguments)

    def get(self, path, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=running.PATIENCE)
        self.addCleanup(connection.close)
        connection.request("GET", path, headers=headers)
        response = connection.getresponse()
        return response.status, response.read()

    def test_health_and_metrics_are_on_loopback_and_profiles_need_a_token(self):
        self.listen("--allow-host", "profiler.example")
        self.assertEqual(self.get("/healthz"), (200, b"ok\n"))
        running.wait_until(
            lambda: re.search(rb"\nhotwalk_samples_total [1-9]", self.get("/metrics")[1]), "there are samples"
        )
        self.assertIn(b"\nhotwalk_jvms 1\n", self.get("/metrics")[1])
        with open("/proc/net/tcp", encoding="ascii") as table:
            self.assertEqual(
                re.findall(rf"(\w+):{self.port:04X} 00000000:0000 0A", table.read()), ["0100007F"]
            )
        self.assertEqual(
            [self.get(path, Authorization="Bearer ")[0] for path in ("/", "/debug/pprof/profile", "/other")],
            [403, 403, 404],
        )
        hosts = (
            "rebound.example",
            "127.0.0.1.rebound.example",
            "profiler.example:80",
            "localhost",
            "[::1]:80",
        )
        self.assertEqual([self.get("/metrics", Host=host)[0] for host in hosts], [421, 421, 200, 200, 200])

    def test_profiles_of_the_past_and_of_the_next_seconds(self):
        agent = self.listen("--token-file", self.file("token", TOKEN + "\r\n"), "--period", "1h")
        bearer = {"Authorization": f"Bearer {TOKEN}"}
        self.assertEqual(
            [
                self.get("/", **headers)[0]
                for headers in ({}, {"Authorization": f"Bearer {TOKEN[:-1]}"}, {"Authorization": "Basic !"})
            ],
            [401] * 3,
        )
        self.assertEqual(
            [self.get(f"/debug/pprof/profile?{query}", **bearer)[0] for query in ("seconds=x", "last=99999")],
            [400] * 2,
        )

        time.sleep(0.3)
        url = f"http://anyone:{TOKEN}@127.0.0.1:{self.port}/debug/pprof/profile?seconds=1"
        table = readers.output_of(
            "go",
            "tool",
            "pprof",
            "-top",
            url,
            env={**os.environ, "PPROF_TMPDIR": str(self.directory), "NO_PROXY": "*"},
        )
        self.assertRegex(table, r"Duration: (1(\.[0-4]\d*)?s|[6-9]\d\d\.?\d*ms)(.|\n)*Known\.spin")
        self.jvm.send_signal(signal.SIGSTOP)
        os.waitpid(self.jvm.pid, os.WUNTRACED)
        time.sleep(0.1)
        status, page = self.get("/", Authorization="Basic " + base64.b64encode(f":{TOKEN}".encode()).decode())
        self.assertEqual((status, b"Known.spin" in page, b"CPU profile of Known" in page), (200, True, True))
        (self.directory / "past").write_bytes(self.get("/debug/pprof/profile?last=60", **bearer)[1])
        self.assertEqual(
            sum(readers.sums(readers.pprof(self.directory / "past"), "samples/count").values()),
            self.stop(agent)[0],
        )

"""The package, the image and the manifests, as an operator uses them."""

import contextlib
import gzip
import json
import os
import re
import secrets
import shutil
import subprocess
from pathlib import Path

from live.test_command_line import NOBODY, WithJvm
from support import jdks, readers, running
from support.namespace import Namespace
from support.paths import CLASSES, ROOT
from support.readers import output_of
from support.receiver import make_certificate, receiving
from support.workloads import simple


def capabilities_in(manifest):
    return [
        f"CAP_{name}"
        for name in re.search(r"add: \[(.*)\]", (ROOT / "deploy" / manifest).read_text())[1].split(", ")
    ]


def bind(source, destination=None):
    return {
        "type": "bind",
        "source": str(source),
        "destination": str(destination or source),
        "options": ["rbind", "ro"],
    }


class Packages(WithJvm):
    def assert_profiles(self, program):
        self.assertIn("Known.spin", output_of(program, "-d", "0.3", self.start().pid, cwd="/"))

    def test_the_deb(self):
        package = ROOT / output_of("make", "-s", "-C", ROOT, "deb").split()[-1]
        root = self.directory / "root"
        (root / "var/lib/dpkg").mkdir(parents=True)
        shutil.copy("/var/lib/dpkg/status", root / "var/lib/dpkg")
        output_of("dpkg", f"--root={root}", "--force-script-chrootless", "--log=/dev/null", "-i", package)
        self.assert_profiles(root / "usr/bin/hotwalk")
        self.assertTrue(
            (root / "usr/share/man/man1/hotwalk.1.gz").exists()
            and (root / "usr/share/bash-completion/completions/hotwalk").exists()
        )

        unit = (root / "usr/lib/systemd/system/hotwalk.service").read_text()
        (self.directory / "hotwalk.service").write_text(unit.replace("/usr/bin/", f"{root}/usr/bin/"))
        verdict = subprocess.run(
            ["systemd-analyze", "verify", "--man=no", self.directory / "hotwalk.service"],
            capture_output=True,
            text=True,
        )
        self.assertNotIn("hotwalk.service", verdict.stderr)
        output_of(
            "systemd-analyze",
            "security",
            "--offline=true",
            "--threshold=45",
            self.directory / "hotwalk.service",
        )
        self.run_as_the_unit_would(root / "usr/bin/hotwalk", unit)

    def run_as_the_unit_would(self, program, unit):
        """With its capabilities, as a user of no account. No systemd runs where the tests do."""
        capabilities = (
            re.search(r"AmbientCapabilities=(.*)", unit)[1].lower().replace("cap_", ",+").replace(" ", "")
        )
        namespace, state = Namespace(self.enterContext(contextlib.ExitStack())), self.directory / "state"
        state.mkdir()
        os.chown(state, NOBODY, NOBODY)
        namespace.start(simple("Javac").command(jdks.usual()))
        user = [
            "setpriv",
            f"--reuid={NOBODY}",
            "--no-new-privs",
            *(f"--{kind}=-all{capabilities}" for kind in ("inh-caps", "ambient-caps", "bounding-set")),
        ]
        namespace.run(
            [
                *user,
                "env",
                f"HOTWALK_DIRECTORY={state}",
                "HOTWALK_EVENT=cpu,alloc",
                program,
                "agent",
                "-d",
                "1.5",
            ]
        )
        text = running.hotwalk("report", "-o", "collapsed", *state.iterdir()).stdout
        for pattern in (r"\[alloc\];Javac\.main", "CompileBroker::", r"asm_\w+_\[k\]|el0\w+_\[k\]"):
            self.assertRegex(text, pattern)

    def test_make_install_from_a_clone(self):
        clone, prefix = self.directory / "clone", self.directory / "prefix"
        output_of("git", "-c", "safe.directory=*", "clone", "-q", f"file://{ROOT}", clone)
        output_of("make", "-s", f"-j{os.cpu_count()}", "-C", clone, "install", f"PREFIX={prefix}")
        shutil.rmtree(clone)
        self.assert_profiles(prefix / "bin/hotwalk")


class Containers(WithJvm):
    def setUp(self):
        super().setUp()
        self.directory.chmod(0o755)
        self.container = secrets.token_hex(32)

    def runc(self, name, root, arguments, mounts, namespaces, capabilities=(), user=0, **linux):
        """Gives the command that runs it."""
        bundle = self.directory / name
        bundle.mkdir(exist_ok=True)
        process = {
            "args": list(map(str, arguments)),
            "cwd": "/",
            "user": {"uid": user, "gid": user},
            "noNewPrivileges": True,
            "capabilities": dict.fromkeys(("bounding", "effective", "permitted"), list(capabilities)),
        }
        mounts = [
            {"type": "proc", "source": "proc", "destination": "/proc"},
            {"type": "tmpfs", "source": "tmpfs", "destination": "/dev"},
            bind("/sys"),
            *mounts,
        ]
        linux["namespaces"] = [{"type": "mount"}, *namespaces]
        (bundle / "config.json").write_text(
            json.dumps(
                {
                    "ociVersion": "1.0.2",
                    "process": process,
                    "root": {"path": str(root), "readonly": True},
                    "mounts": mounts,
                    "linux": linux,
                }
            )
        )
        runc = ["runc", "--root", self.directory / "state"]
        self.addCleanup(subprocess.run, [*runc, "delete", "--force", name], capture_output=True)
        return [shutil.which("runc") or jdks.lacking("runc"), *runc[1:], "run", "--bundle", bundle, name]

    def start_jvm(self):
        """As a user who is not in its /etc/passwd, on a read-only root, with the JDK at a path that the host lacks."""
        root = self.directory / "root"
        root.mkdir()
        for name in ("lib", "lib64"):
            (root / name).symlink_to(f"usr/{name}")
        mounts = [bind("/usr"), bind(jdks.usual().home, "/jdk"), bind(CLASSES, "/classes")]
        command = self.runc(
            self.container,
            root,
            ["/jdk/bin/java", "-cp", "/classes", "Javac", 600],
            mounts,
            [{"type": "pid"}],
            user=4321,
            cgroupsPath=f"/{self.container}",
        )
        self.enterContext(running.started(command))
        self.addCleanup(subprocess.run, [*command[:3], "kill", self.container, "KILL"])
        return json.loads(output_of(*command[:3], "state", self.container))["pid"]

    def build_image(self):
        builder = [
            "buildah",
            "--root",
            str(self.directory / "storage"),
            "--runroot",
            str(self.directory / "run"),
            "--storage-driver",
            "vfs",
        ]
        output_of(
            "make", "-s", "-C", ROOT, "image", f"IMAGE_BUILDER={' '.join(builder)}", "IMAGE=hotwalk:test"
        )
        root = Path(
            output_of(
                *builder, "mount", output_of(*builder, "from", "--pull-never", "hotwalk:test").strip()
            ).strip()
        )
        self.assertCountEqual(
            [path.name for path in root.rglob("*") if path.is_file()], ["hotwalk", "ca-certificates.crt"]
        )
        return root, json.loads(output_of(*builder, "inspect", "hotwalk:test"))["OCIv1"]["config"]

    def test_from_the_host(self):
        profile = running.record("--show-process", "-t", "--all-frames", self.start_jvm())
        self.assertGreater(
            profile.count(
                rf"^\[Javac pid=\d+ container={self.container[:12]}\];\[main tid=.*JavaCalls::call_helper.*Javac\.main"
            ),
            100,
        )
        self.assertLessEqual(profile.stats["broken"], 0.002 * profile.stats["samples"])

    def test_from_the_image_as_a_sidecar(self):
        pid, (root, config) = self.start_jvm(), self.build_image()
        certificate = make_certificate(self.directory, "server")
        seccomp = json.loads((ROOT / "deploy/seccomp.json").read_text())

        def sidecar(url, capabilities):
            arguments = [
                *config["Entrypoint"],
                *config["Cmd"],
                "-d",
                2,
                "-e",
                "cpu,wall,lock",
                "-t",
                "--otlp",
                url,
                "--ca-file",
                "/ca.pem",
            ]
            mounts = [bind(certificate, "/ca.pem"), bind("/etc/hosts")]
            command = self.runc(
                "sidecar",
                root,
                arguments,
                mounts,
                [{"type": "pid", "path": f"/proc/{pid}/ns/pid"}],
                capabilities,
                seccomp=seccomp,
            )
            return subprocess.run(command, capture_output=True, text=True, timeout=running.PATIENCE)

        documented = capabilities_in("sidecar.yaml")
        with receiving(certificate=certificate) as server:
            url = server.url.replace("127.0.0.1", "localhost")
            for missing in documented:
                result = sidecar(url, set(documented) - {missing})
                self.assertEqual(result.returncode, 1, missing)
                self.assertIn(missing, result.stderr)
            result = sidecar(url, documented)
        self.assertEqual(result.returncode, 0, result.stderr)
        samples = [
            sample for request in server.requests for sample in readers.otlp(gzip.decompress(request.body))
        ]
        self.assertEqual(
            {
                (sample.labels["service.name"], sample.labels["process.pid"], sample.labels["container.id"])
                for sample in samples
            },
            {("Javac", 1, self.container)},
        )
        self.assertTrue(
            any(
                sample.stack[0] == "Javac.main" and sample.labels["thread.name"] == "main"
                for sample in samples
            )
        )
        self.assertTrue(any("CompileBroker::compiler_thread_loop" in sample.stack for sample in samples))
        self.assertLessEqual(set(documented), set(capabilities_in("daemonset.yaml")))

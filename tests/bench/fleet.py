"""The agent's memory and CPU with many JVMs, first idle and then with JVMs, threads and classes coming and going."""

import contextlib
import os
import statistics
import tempfile
import time
from pathlib import Path

from bench import cost, waiting
from support import jdks, running
from support.namespace import Namespace
from support.receiver import free_port, receiving
from support.workloads import Workload

JVMS = 20
MINUTES = int(os.environ.get("MINUTES", 30))
SMALL = ("-Xmx64m", "-XX:+UseSerialGC")


def resident(agent):
    return cost.megabytes(agent.own_pid, "VmRSS") - cost.RING_MEGABYTES


def rows():
    with contextlib.ExitStack() as stack:
        namespace, directory = Namespace(stack), Path(stack.enter_context(tempfile.TemporaryDirectory()))
        versions = [jdks.get(version) for version in jdks.LONG_TERM]
        for index in range(JVMS):
            namespace.start(
                Workload(("Busy", "3000", "idle", "5")).command(versions[index % len(versions)], *SMALL)
            )
        (directory / "token").write_text("x" * 32)
        server = stack.enter_context(receiving())
        stack.enter_context(waiting.timing_bpf())
        arguments = (
            "--directory",
            directory,
            "--max-size",
            "5M",
            "--otlp",
            server.url,
            "--listen",
            free_port(),
            "--token-file",
            directory / "token",
        )
        agent = stack.enter_context(running.recording("agent", *arguments, prefix=namespace.prefix))

        def seconds_used():
            return running.cpu_nanoseconds(agent.own_pid) / 1e9 + waiting.bpf_seconds(agent.own_pid)

        time.sleep(60)
        before = seconds_used()
        time.sleep(60)
        yield (
            f"Agent with {JVMS} nearly idle JVMs of 5 JDKs: share of a core; resident",
            f"{100 * (seconds_used() - before) / 60:.2f}%; {resident(agent):.0f} MB",
            "",
            "",
            "",
        )

        lifetime, readings = str(MINUTES * 60 + 60), []
        namespace.start(
            Workload(("Together", f"Churn,{lifetime}", f"Names,{lifetime}")).command(jdks.usual(), *SMALL)
        )
        for turn in range(MINUTES * 6):
            began_at = time.monotonic()
            namespace.run(Workload(("Javac", "2")).command(versions[turn % len(versions)], *SMALL))
            time.sleep(max(began_at + 10 - time.monotonic(), 0))
            readings.append(resident(agent))
            server.requests.clear()
        sixth = len(readings) // 6
        means = ", ".join(
            f"{statistics.mean(readings[at:at + sixth]):.0f}" for at in range(0, 6 * sixth, sixth)
        )
        yield (
            f"The same with JVMs, threads and classes coming and going: mean resident in each sixth of {MINUTES} minutes",
            f"{means} MB",
            "",
            "",
            f"at most {max(readings):.0f} MB",
        )

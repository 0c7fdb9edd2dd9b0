"""Does to a process what other tools may do, through perf_event_open."""

import contextlib
import ctypes
import os
import platform
import re
import struct
import subprocess
import time
from pathlib import Path

SYSTEM_CALL = {"x86_64": 298, "aarch64": 241}[platform.machine()]
ATTRIBUTES = struct.Struct("IIQQQQQIIQQ")
TRACEPOINT, BREAKPOINT, ON_WRITE = 2, 5, 2
INHERIT, EXCLUDE_KERNEL = 1 << 1, 1 << 5


def open_event(pid, kind, config=0, flags=0, breakpoint_type=0, first=0, second=0):
    """Returns -1 on failure."""
    attributes = ATTRIBUTES.pack(
        kind, ATTRIBUTES.size, config, 0, 0, 0, flags, 0, breakpoint_type, first, second
    )
    return ctypes.CDLL(None).syscall(SYSTEM_CALL, attributes, pid, -1, -1, 0)


def take_all_watchpoints():
    """For `preexec_fn`, without `close_fds`: the process and its descendants can then have no more."""
    while open_event(0, BREAKPOINT, 0, INHERIT | EXCLUDE_KERNEL, ON_WRITE, first=1 << 20, second=8) >= 0:
        pass


@contextlib.contextmanager
def uprobe(pid, library, symbol, on_return):
    listing = subprocess.run(
        ["objdump", "-F", f"--disassemble={symbol}", library], capture_output=True, text=True, check=True
    )
    offset = int(re.search(rf"<{symbol}\S*> \(File Offset: (\w+)\):", listing.stdout)[1], 16)
    kind = int(Path("/sys/bus/event_source/devices/uprobe/type").read_text())
    path = ctypes.create_string_buffer(os.fsencode(library))
    fd = open_event(pid, kind, int(on_return), first=ctypes.addressof(path), second=offset)
    assert fd >= 0, f"cannot probe {symbol}"
    try:
        yield
    finally:
        os.close(fd)


def count_system_calls(tid, seconds):
    """Unlike a tracer, this does not slow the thread."""
    script = "mount -t tracefs tracefs /mnt && cat /mnt/events/raw_syscalls/sys_enter/id"
    fd = open_event(tid, TRACEPOINT, int(subprocess.check_output(["unshare", "-m", "sh", "-c", script])))
    with open(fd, "rb", buffering=0) as counter:
        time.sleep(seconds)
        return struct.unpack("Q", counter.read(8))[0]


def code_reader(pid, library, name):
    """Gives a function that reads the first bytes of the library's function whose symbol holds the name."""
    symbols = subprocess.run(["nm", library], capture_output=True, text=True, check=True).stdout
    base = re.search(rf"(?m)^(\w+)-.*/{library.name}$", Path(f"/proc/{pid}/maps").read_text())[1]
    address = int(base, 16) + int(re.search(rf"(?m)^(\w+) [tT] \w*{name}\w*$", symbols)[1], 16)

    def read():
        with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
            return os.pread(memory.fileno(), 4, address)

    return read

"""Checks that includes point one way: down the layers between directories, and in no cycle between modules.

A module is a header with its source file. Usage: check_includes.py [ROOT]
"""

import graphlib
import re
import sys
from pathlib import Path

# Each directory may include those that it names, and all that they may include.
LAYERS = {
    "cli": ("agent", "tui", "dump"),
    "agent": ("record", "output", "input"),
    "tui": ("record", "output"),
    "dump": ("record",),
    "record": ("events",),
    "events": ("targets",),
    "targets": ("capture", "unwind", "profile"),
    "capture": ("bpf", "process"),
    "unwind": ("hotspot",),
    "hotspot": ("native", "intern"),
    "native": ("process", "intern"),
    "process": ("arch", "base"),
    "output": ("wire", "analysis"),
    "analysis": ("profile",),
    "input": ("wire", "profile"),
    "wire": ("intern",),
    "profile": ("intern",),
    "intern": ("base",),
    "bpf": ("vmlinux",),
    "arch": (),
    "base": (),
    "vmlinux": (),
}
# Files name events, so their readers and writers look those up. They may use nothing else of the recording's side.
EXCEPTIONS = {("output", "events/table.h"), ("input", "events/table.h")}
# A header that only the parts of one module share belongs to that module.
PRIVATE_HEADERS = {"unwind/walk": "unwind/walker"}


def module_of(name):
    return PRIVATE_HEADERS.get(name[:-2], name[:-2])


def below(layer):
    return {layer}.union(*map(below, LAYERS[layer]))


def read_includes(root):
    """Gives each source file's name, as an include spells it, with the project's headers that it includes."""
    paths = [path for top in ("arch", "bpf", "user") for path in sorted((root / top).rglob("*.[ch]"))]
    for path in paths:
        headers = re.findall(r'^#include "(\w+/.+)"', path.read_text(), re.M)
        yield path.relative_to(root).as_posix().removeprefix("user/"), headers


def find_faults(root):
    modules = {}
    for name, headers in read_includes(root):
        layer, module = name.split("/")[0], module_of(name)
        if layer not in LAYERS:
            yield f"{name} is in a directory that has no layer"
            continue
        modules.setdefault(module, set()).update(set(map(module_of, headers)) - {module})
        for header in headers:
            if header.split("/")[0] not in below(layer) and (layer, header) not in EXCEPTIONS:
                yield f"{name} includes {header}, which is not below it"
    try:
        graphlib.TopologicalSorter(modules).prepare()
    except graphlib.CycleError as error:
        yield "these modules include each other: " + " > ".join(reversed(error.args[1]))


if __name__ == "__main__":
    sys.exit("\n".join(find_faults(Path(sys.argv[1] if sys.argv[1:] else "."))) or None)

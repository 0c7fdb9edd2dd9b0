"""Other people's readers of the binary formats. Each gives samples as a stack, root first, with values and labels."""

import ast
import collections
import json
import re
import shutil
import subprocess
from dataclasses import dataclass

from support import jdks
from support.paths import ROOT


@dataclass
class Sample:
    stack: tuple
    values: dict
    labels: dict


def output_of(tool, *arguments, **options):
    command = [shutil.which(tool) or jdks.lacking(tool), *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout.decode()


def sums(samples, value):
    total = collections.Counter()
    for sample in samples:
        total[";".join(sample.stack)] += sample.values.get(value, 0)
    return +total


def pprof(path, with_lines=False):
    text = output_of("go", "tool", "pprof", "-raw", "-symbolize=none", path)
    samples_text, locations_text = re.search(
        r"(?s)\nSamples:\n(.*)\nLocations\n(.*)\nMappings", text
    ).groups()
    locations = {}
    for line in locations_text.split("\n"):
        number, name, line_number = re.fullmatch(
            r" *(?:(\d+): 0x0 M=\d+ )?(.*) \S*?:(\d+)(?::\d+)? s=0(?:\(.*\))?", line
        ).groups()
        frames = locations.setdefault(number, []) if number else frames  # noqa: F821
        frames.append(f"{name}:{line_number}" if with_lines and line_number != "0" else name)

    heading, *lines = samples_text.split("\n")
    types, samples = heading.replace("[dflt]", "").split(), []
    for line in lines:
        if match := re.fullmatch(r"([ \d]+): ([ \d]*)", line):
            stack = [frame for number in match[2].split() for frame in locations[number]]
            samples.append(Sample(tuple(reversed(stack)), dict(zip(types, map(int, match[1].split()))), {}))
        else:
            samples[-1].labels.update(re.findall(r"(\w+):\[(.*?)\](?= \w+:\[|$)", line))
    return samples


def jfr_frame(frame, with_lines):
    method = frame["method"]
    if frame["type"] in ("Native", "C++", "Kernel"):
        return method["name"] + "_[k]" * (frame["type"] == "Kernel")
    line = f":{frame['lineNumber']}" if with_lines and frame["lineNumber"] else ""
    return f"{method['type']['name']}.{method['name']}{line}"


def jfr(path, jdk, with_lines=False):
    """The values are the event's own fields, and its type's name with 1."""
    text = output_of(
        jdk.tool("jfr"),
        "-J-Dfile.encoding=UTF-8",
        "-J-Dstdout.encoding=UTF-8",
        "print",
        "--json",
        "--stack-depth",
        99999,
        path,
    )
    samples = []
    for event in json.loads(text)["recording"]["events"]:
        fields = event["values"]
        frames = (fields.get("stackTrace") or {"frames": []})["frames"]
        thread = fields.get("sampledThread") or fields.get("eventThread") or {}
        stack = tuple(jfr_frame(frame, with_lines) for frame in reversed(frames))
        samples.append(Sample(stack, {event["type"]: 1, **fields}, {"thread": thread.get("javaName")}))
    return samples


def message(package, data):
    """A request, decoded by protoc. Every field is a list."""
    text = output_of(
        "protoc",
        f"--proto_path={ROOT}/user/wire",
        f"--decode={package}.Request",
        f"{package}.proto",
        input=data,
    )
    stack = [collections.defaultdict(list)]
    for line in map(str.strip, text.split("\n")):
        if line.endswith("{") and ":" not in line:
            stack[-1][line[:-2]].append(inner := collections.defaultdict(list))
            stack.append(inner)
        elif line == "}":
            stack.pop()
        elif line:
            name, value = line.split(": ", 1)
            stack[-1][name].append(ast.literal_eval("b" + value) if value[0] == '"' else int(value))
    return stack[0]


def otlp(data):
    request = message("otlp", data)
    (tables,) = request["dictionary"]

    def entry(table, holder, field):
        return tables[table][(holder[field] or [0])[0]]

    def value_of(holder):
        (value,) = holder["value"]
        return value["text"][0].decode() if value["text"] else value["number"][0]

    assert (
        all(not any(tables[name][0].values()) for name in tables if name != "strings")
        and tables["strings"][0] == b""
    )
    samples = []
    for resource in request["resources"]:
        labels = {pair["key"][0].decode(): value_of(pair) for pair in resource["resource"][0]["attributes"]}
        for profile in resource["scopes"][0]["profiles"]:
            kind = "/".join(
                entry("strings", profile["sample_type"][0], part).decode() for part in ("type_at", "unit_at")
            )
            for sample in profile["samples"]:
                lines = [
                    line
                    for at in entry("stacks", sample, "stack_at")["locations_at"]
                    for line in tables["locations"][at]["lines"]
                ]
                stack = [
                    entry("strings", entry("functions", line, "function_at"), "name_at").decode()
                    for line in reversed(lines)
                ]
                own = {
                    entry("strings", pair, "key_at").decode(): value_of(pair)
                    for pair in (
                        tables["attributes"][at] for at in profile["attributes_at"] + sample["attributes_at"]
                    )
                }
                samples.append(Sample(tuple(stack), {kind: sample["values"][0]}, {**labels, **own}))
    return samples

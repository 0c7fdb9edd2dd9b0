"""The JDKs on this machine. Run as a module, it prints the home of the newest."""

import functools
import os
import re
import subprocess
import unittest
from dataclasses import dataclass
from pathlib import Path

from support.paths import CACHE

LONG_TERM = (8, 11, 17, 21, 25)
ALL = (8, 11, 17, 21, 22, 23, 24, 25, 26, 27)


@dataclass(frozen=True)
class Jdk:
    version: int
    home: Path

    def tool(self, name):
        return self.home / "bin" / name

    @property
    def libjvm(self):
        return next(self.home.glob("**/server/libjvm.so"))


def version_of(home):
    result = subprocess.run([home / "bin/java", "-fullversion"], capture_output=True, text=True)
    return int(match[1]) if (match := re.search(r'version "(?:1\.)?(\d+)', result.stderr)) else None


def at_home(home):
    return Jdk(version_of(home), home)


def long_term_of(version):
    return max(each for each in LONG_TERM if each <= version)


@functools.cache
def found_on_host():
    homes = [
        javac.resolve().parents[1]
        for place in (Path("/usr/lib/jvm"), CACHE / "jdks")
        for javac in sorted(place.glob("*/bin/javac"))
    ]
    return {version: Jdk(version, home) for home in homes if (version := version_of(home)) in ALL}


in_guest = {}  # while the tests run in a virtual machine
# It takes the place of the usual JDK, and of the last long-term one up to its version.
substitute = at_home(Path(os.environ["JDK"])) if os.environ.get("JDK") else None


def installed():
    return in_guest or found_on_host()


def lacking(what):
    """Skips a test for want of something that CI must have."""
    if os.environ.get("CI"):
        raise AssertionError(f"{what} is missing")
    raise unittest.SkipTest(f"{what} is missing")


def get(version):
    if substitute and version == long_term_of(substitute.version):
        return substitute
    return installed().get(version) or lacking(f"JDK {version}")


def on_host(version):
    return found_on_host().get(version) or lacking(f"JDK {version}")


def reader_of(home):
    """A JDK on the host whose java.lang.classfile knows the classes of the one at `home`, which need not run here."""
    stated = "".join(path.read_text() for path in home.glob("release"))
    return on_host(max([25, *map(int, re.findall(r'^JAVA_VERSION="(\d+)', stated, re.M))]))


def newest():
    """Of those with long-term support, if there is one: the others are not to be had for long."""
    return installed()[max(installed(), key=lambda version: (version in LONG_TERM, version))]


def usual():
    """For tests that do not depend on the version."""
    return substitute or installed().get(21) or newest()


if __name__ == "__main__":
    print(newest().home)

"""Runs tests again with another JDK in the place of the one that they ask for."""

import contextlib
from unittest import mock

from support import jdks, suite


class OnOtherJdk:
    def setUp(self):
        self.enterContext(mock.patch.object(jdks, "substitute", self.enterContext(self.provide_jdk())))
        super().setUp()


def of_version(version):
    return lambda: contextlib.nullcontext(jdks.get(version))


def on_jdk(label, provide_jdk, methods, files="test_*.py"):
    """`provide_jdk` gives a context manager for the JDK. The label goes into the tests' names."""
    originals = [test for test in suite.discover(files) if test.id().rsplit(".", 1)[1] in methods]
    assert len(originals) == len(methods), f"one of these tests no longer exists: {methods}"
    for test in originals:
        members = {"provide_jdk": staticmethod(provide_jdk), "__module__": f"on_{label}"}
        yield type(type(test).__name__, (OnOtherJdk, type(test)), members)(test.id().rsplit(".", 1)[1])

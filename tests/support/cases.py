"""Makes one test of a method for each of several values, so that each passes, fails or is skipped by itself."""

import functools


class each:
    def __init__(self, values):
        self.values = values if isinstance(values, dict) else {value: value for value in values}

    def __call__(self, method):
        self.method = method
        return self

    def __set_name__(self, owner, name):
        delattr(owner, name)
        for label, value in self.values.items():
            test = functools.partialmethod(self.method, *(value if isinstance(value, tuple) else (value,)))
            setattr(owner, f"{name}_{label}", test)

"""What Sidelight raises. Each message gives the cause and the remedy."""

import re


class Error(ValueError):
    """Bad input, or a failure."""


class UsageError(Error):
    """An option that no input could make right."""


class NotFittedError(UsageError, AttributeError):
    """A model or a detector was used before `fit` or `load`."""


class MissingFileError(Error, FileNotFoundError):
    """A file that was named is not there."""


def from_library(message: str, usage: bool) -> Error:
    """With the program's options spelt as keywords."""
    message = re.sub(r"`sidelight [a-z ]+ --help`", "its help()", message)
    keyword = r"(?<![^\s(`])--([a-z][a-z0-9-]*)(?: (?:FILE|HEX|FOLDER|N)\b)?(?![\w.])"
    message = re.sub(keyword, lambda found: found[1].replace("-", "_") + "=", message)
    if usage:
        return UsageError(message)
    return (MissingFileError if "(No such file or directory)" in message else Error)(message)

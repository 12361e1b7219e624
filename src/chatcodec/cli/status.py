"""Exit statuses, and the one place where an error becomes a line and a status.

A command raises any `ChatcodecError` or `OSError`, or ends with `sys.exit(Status.FAILED)`.
"""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum

import click

from chatcodec.cli.terminal import say
from chatcodec.model.errors import ChatcodecError, LossError, UsageError

# What follows a URL's scheme, short of the sentence's own punctuation.
_AFTER_SCHEME = re.compile(r"(?<=://)\S*[^\s)'.]")


class Status(IntEnum):
    DONE = 0
    FAILED = 1
    USAGE = 2
    REFUSED = 3
    # What a shell reports for a process that SIGINT or SIGPIPE ended.
    INTERRUPTED = 130
    PIPE_CLOSED = 141


def status_of(error: Exception) -> Status:
    if isinstance(error, UsageError):
        return Status.USAGE
    return Status.REFUSED if isinstance(error, LossError) else Status.FAILED


def run_status(failed: int, refused: int) -> Status:
    """The status of a run over many conversations, in which a failure outranks a refusal."""
    if failed:
        return Status.FAILED
    return Status.REFUSED if refused else Status.DONE


def say_error(text: object) -> None:
    say(f"error: {text}")


@contextmanager
def one_line_errors() -> Iterator[None]:
    try:
        try:
            yield
        finally:
            # A closed pipe or a full disk shows here, and not as a traceback when Python exits.
            sys.stdout.flush()
    except click.exceptions.NoArgsIsHelpError:
        raise
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "chatcodec"
        say_error(f"{_sentence(error)} See '{command} --help'.")
        sys.exit(Status.USAGE)
    except ChatcodecError as error:
        say_error(error)
        sys.exit(status_of(error))
    except BrokenPipeError:
        _drop_unwritten_output()
        sys.exit(Status.PIPE_CLOSED)
    except OSError as error:
        _drop_unwritten_output()
        reason = error.strerror or error
        say_error(f"{error.filename}: {reason}" if error.filename else reason)
        sys.exit(Status.FAILED)
    except KeyboardInterrupt:
        say("interrupted")
        sys.exit(Status.INTERRUPTED)


def _sentence(error: click.UsageError) -> str:
    """click repeats an argument that it cannot use, and a URL may hold a password."""
    text = _AFTER_SCHEME.sub("...", " ".join(error.format_message().split()))
    return text if text.endswith((".", "?", "?)")) else f"{text}."


def _drop_unwritten_output() -> None:
    """Python flushes standard output once more at exit, and prints a traceback if that fails."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

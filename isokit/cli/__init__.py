"""The `isokit` command. Exit status: 0 all scored, 1 some not, 2 bad input, 130 interrupted."""

from __future__ import annotations

import io
import signal
import sys
from collections.abc import Sequence

from isokit.cli.arguments import parser
from isokit.cli.commands import COMMANDS
from isokit.core import InputError, Stop


def main(arguments: Sequence[str] | None = None) -> int:
    flags = vars(parser().parse_args(arguments))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # A scheduler's SIGTERM gets the same orderly stop as Ctrl-C.
    before = {
        s: signal.signal(s, signal.default_int_handler) for s in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        return COMMANDS[flags.pop("command")]({k: v for k, v in flags.items() if v is not None})
    except Stop as error:
        print(f"isokit: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except OSError as error:
        print(f"isokit: {error}. Check the path and its permissions.", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("isokit: interrupted.", file=sys.stderr)
        return 130
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)

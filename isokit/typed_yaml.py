"""YAML as people type it. A document that is valid means what YAML says, but for its paths."""

import re
from typing import Any

import yaml

from isokit.core import InputError
from isokit.files import TOO_DEEP, check_shape

MAX_VALUES = 100_000
_PATH_PARAMETER = "output[ _-]dir|data|tasks|prompt[ _-]dir|source|audit"
# Its line in a params file, with the indented lines and list items under it.
_PATH_ENTRY = re.compile(rf"(?im)^(?:{_PATH_PARAMETER}) *:.*(?:\n(?![^\s#-]).*)*")
_WINDOWS_PATH = re.compile(r'"((?:[A-Za-z]:|[\w. -]+)(?:\\[\w. -]+)+\\?)"')


class _Loader(yaml.SafeLoader):
    """Takes tabs and no-break spaces between values for spaces, and leaves those within them."""

    in_text = False

    def scan_to_next_token(self) -> None:
        self.in_text = False
        super().scan_to_next_token()
        self.in_text = self.peek() in "'\"|>"

    def peek(self, index: int = 0) -> Any:
        sign = super().peek(index)
        return " " if sign in "\t\xa0" and not self.in_text else sign

    def forward(self, length: int = 1) -> None:
        if length == 1 and not self.in_text and super().peek() == "\t":
            self.column += 1  # a tab indents as far as "- " does
        super().forward(length)

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            if key.value in seen:
                problem = f'"{key.value}" is given twice'
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(key.value)
        return super().construct_mapping(node, deep)


# A folder named 2026-01-31 is a name, not a date.
_Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)


def parse_yaml(text: str, where: str, parameter: str = "value") -> Any:
    """The value of `parameter` or, if that is empty, of a whole params file."""
    # In double quotes, YAML would read the \n and \t of "data\new\tasks.csv" as control codes.
    if not parameter:
        text = _PATH_ENTRY.sub(lambda entry: _WINDOWS_PATH.sub(r"'\1'", entry[0]), text)
    elif re.fullmatch(_PATH_PARAMETER, parameter):
        text = _WINDOWS_PATH.sub(r"'\1'", text)
    try:
        value = yaml.load(text, _Loader)
    except RecursionError:
        raise InputError(f"{where}: {TOO_DEEP}") from None
    except yaml.MarkedYAMLError as error:
        # The library's own message quotes the line, which might hold a key.
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{where}{line}: not valid YAML ({error.problem}). Fix it.") from None
    except (yaml.YAMLError, ValueError, TypeError):
        raise InputError(f"{where}: not valid YAML. Remove any unusual characters.") from None
    return check_shape(value, where, MAX_VALUES)

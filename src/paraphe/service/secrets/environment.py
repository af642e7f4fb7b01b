"""Finds the secrets among a process's variables and in its command line."""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from paraphe.service.secrets.mask import SHORTEST_SECRET
from paraphe.service.secrets.names import is_flag_or_date, meaning_of
from paraphe.service.secrets.shapes import CREDENTIALS


def secrets_in_environment(environment: Mapping[str, str]) -> set[str]:
    """Returns the secrets among a process's variables. A variable such as `MY_KEY` counts, whatever its value."""
    found = set()
    for name, value in environment.items():
        has_key_in_name = re.search(r"KEYS?(?![A-Z])", name.upper()) is not None
        is_named = has_key_in_name or meaning_of(name) in ("secret", "likely", "ambiguous")
        # `PWD` is the working directory, and some variables name the file that holds a key.
        if is_named and not is_flag_or_date(value) and not _is_a_path(value):
            # A variable may list several keys, or end in a line break.
            found |= {value, *map(str.strip, value.split(","))} - {""}
        found |= {match[1] or match[2] for match in CREDENTIALS.finditer(value)}
    return found


def _is_a_path(value: str) -> bool:
    with suppress(OSError):
        return value.startswith("/") and Path(value).exists()
    return False


def secrets_in_command(command: str) -> set[str]:
    """Returns the values of a shell command's secret options and variables, and its long words that hold a digit."""
    named = re.findall(
        r"""(?=(?<![\w-])(?:--([\w-]+)[ =]|(\w+)=)(?:"([^"]*)"|'([^']*)'|([^\s"']+)))""", command
    )
    variables = [{option or variable: "".join(value)} for option, variable, *value in named]
    long_words = {word for word in re.findall(r"[\w-]{20,}", command) if re.search(r"\d", word)}
    return long_words.union(*map(secrets_in_environment, variables))


def with_variable_names(text: str, variables: Mapping[str, str]) -> str:
    """Returns the text with `${NAME}` in place of each variable's value, so that a suite file can hold it."""
    names = {
        value: name for name, value in variables.items() if len(value) >= SHORTEST_SECRET and value in text
    }
    if not names:
        return text
    values = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    return re.sub(rf"{values}|\$\{{", lambda m: f"${{{names[m[0]]}}}" if m[0] in names else "$${", text)

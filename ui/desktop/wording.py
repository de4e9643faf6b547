"""Messages as the window words them: with its labels for fields, and with no commands."""

import re

from ui.presenters.setting_names import setting_name

_COMMAND = r"`cortiq [^`]*`"
# A command, or one of a command's options.
_TYPED = rf"(?:{_COMMAND}|(?<![\w-])--[a-z][a-z-]+)"
_LABELS = {
    "from, to": "Period",
    "data_package": "Data package",
    "provider.base_url": "Address",
    "provider": "Model",
    "filter.when": "Filter",
    "max_cost": "Cost cap",
    "max_tokens": "Token cap",
    "max_cycles": "Cycle cap",
    "concurrency": "Days at once",
    "rank.by": "Rank by",
    "screen.by": "Order by",
    "account.rates": "Exchange rates",
}
_FIELD = re.compile(r"^(from, to|[a-z_]+(?:\.[a-z_]+)*): ", re.MULTILINE)
_SETTING = r"\bplaybooks\.\d+\.\w+|\b(?:account|challenge|costs|filter|hours|risk)\.\w+(?=: )"
_REWORDED = {
    r"^Run \w+ \((.*)\)(?= is \w+; only one)": r"“\1”",
    r"^Study \w+(?= is \w+; only one)": "A study",
    r"^override: ": "For this run alone: ",
    rf", run {_COMMAND}, or set \w+": "",
    rf",? or (?:with )?{_COMMAND}(?: \(or `[^`]*`\))?": "",
    rf"Read it with {_COMMAND}": "Take it from the terminal, under Market data",
    rf" is left out here: see {_COMMAND}": " is on the run's own page",
    r"Leave out --symbol to have them sorted, or import them": "Import them",
    r"Import it with --symbol NAME": "Name its symbol when you import it",
    r"import again with --replace": "import the file again with the right one",
    r"State one: `rates = \{ (\w+) = … \}`": r"Enter \1 in the session's “Exchange rates”",
    r'set broker_clock = "([^"]+)"': r"set “Broker's clock” to \1",
    r"Set commission_per_lot under its costs": "Enter it under Rules, Costs",
    rf": {_COMMAND}": "",
    rf"(?:(?<=\. )|^)[^.`\n]*{_TYPED}[^.`\n]*\. ?": "",
    r'Set blind to "auto"': "Set “Mask dates and prices” to “When the model could remember”",
    r'set blind to "on" \(mask all else\) or "off" \(mask nothing\)': (
        "set “Mask dates and prices” to Always or Never"
    ),
    r"^confirm: | Estimate again, and start with the new token\.": "",
    r"(\d{4}-\d\d-\d\d)T(\d\d:\d\d):00Z": r"\1 \2 UTC",
    r"^artifact of ": "The text of ",
    r"under Artifacts": "under “Written so far” on the Context tab",
    r"\bArtifacts\b": "Context texts",
    r"\b(?:context )?artifact(s?)\b": r"context text\1",
    r"\bEtc/UTC\b": "UTC",
    r"It should be a valid number, unable to parse string as a number": (
        "Give a number, such as 3.5 or 1500"
    ),
    r"It should be a valid integer, [^.]*": "Give a whole number",
    r"Add it, or a list of symbols": "Give one symbol, or several",
    r"Add base_url: .* needs the server's address": "Give the server's address",
}


def plain(message: str) -> str:
    for pattern, words in _REWORDED.items():
        message = re.sub(pattern, words, message, flags=re.MULTILINE)
    message = re.sub(_SETTING, lambda path: _LABELS.get(path[0], setting_name(path[0])), message)
    message = re.sub(r"\bcontext\.(\d+)\b", lambda n: f"Context package {int(n[1]) + 1}", message)
    return _FIELD.sub(_label, message).strip()


def _label(field: re.Match[str]) -> str:
    name = field[1]
    # With a dot, it may as well be the name of a file.
    usual = name if "." in name else name.replace("_", " ").capitalize()
    return f"{_LABELS.get(name, usual)}: "

"""Messages as the window words them: with its labels for fields, and with no commands."""

import re

_COMMAND = r"`cortiq [^`]*`"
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
_REWORDED = {
    rf", run {_COMMAND}, or set \w+": "",
    rf",? or (?:with )?{_COMMAND}": "",
    rf": {_COMMAND}": "",
    rf"(?:(?<=\. )|^)[^.`\n]*{_COMMAND}[^.`\n]*\. ?": "",
    r'set blind to "on" \(mask all else\) or "off" \(mask nothing\)': (
        "set “Mask dates and prices” to Always or Never"
    ),
    r"^confirm: | Estimate again, and start with the new token\.": "",
    r"(\d{4}-\d\d-\d\d)T(\d\d:\d\d):00Z": r"\1 \2 UTC",
    r"^artifact of ": "The text of ",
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
    message = re.sub(r"\bplaybooks\.(\d+)\.(\w+)", _playbook_box, message)
    message = re.sub(r"\bcontext\.(\d+)\b", lambda n: f"Context package {int(n[1]) + 1}", message)
    return _FIELD.sub(_label, message).strip()


def _playbook_box(path: re.Match[str]) -> str:
    return f"Playbook {int(path[1]) + 1}, {path[2].replace('_', ' ').capitalize()}"


def _label(field: re.Match[str]) -> str:
    name = field[1]
    # With a dot, it may as well be the name of a file.
    usual = name if "." in name else name.replace("_", " ").capitalize()
    return f"{_LABELS.get(name, usual)}: "

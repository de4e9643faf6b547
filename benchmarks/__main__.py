"""Runs the benchmarks that are named, or all of them, and prints a Markdown table."""

import subprocess
import sys
from importlib import import_module

from benchmarks.harness import Figure
from ui.cli.main import relax_collector

NAMES = (
    "engine",
    "stored_runs",
    "several_symbols",
    "waiting",
    "tokens",
    "calls",
    "importing",
    "estimating",
    "luck",
    "improving",
    "choosing",
    "probing",
    "stopping",
    "regression",
    "window",
    "commands",
    "features",
    "forward",
)
HEADING = "| What | Cortiq | Beside | Cortiq ÷ that |\n" + "| --- " * 4 + "|"


def amount(value: float, unit: str) -> str:
    if unit == "s" and value < 1:
        value, unit = value * 1000, "ms"
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def row(figure: Figure) -> str:
    beside = ratio = ""
    if figure.theirs is not None:
        beside = f"{figure.peer}: {amount(figure.theirs, figure.unit)}"
        ratio = f"{figure.ours / figure.theirs:.3g}"
    return f"| {figure.what} | {amount(figure.ours, figure.unit)} | {beside} | {ratio} |"


def main(arguments: list[str]) -> None:
    if arguments[:1] == ["--here"]:
        relax_collector()
        for figure in import_module(f"benchmarks.{arguments[1]}").measure():
            print(row(figure))
        return
    if unknown := set(arguments) - set(NAMES):
        sys.exit(f"There is no benchmark {unknown.pop()}. Use {', '.join(NAMES)}.")
    print(HEADING, flush=True)
    # Each has a process of its own, so that none inherits another's imports and heap.
    for name in arguments or NAMES:
        subprocess.run([sys.executable, "-m", "benchmarks", "--here", name], check=True)


if __name__ == "__main__":
    main(sys.argv[1:])

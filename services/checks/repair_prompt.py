"""What a model is told when it is asked to repair or to write checks."""

import json
from collections.abc import Iterator, Sequence

from cortiq.checks.case import Case, Drawn, News, Position
from cortiq.checks.categories import TITLES
from cortiq.checks.changes import Content
from cortiq.checks.expect import ACTS, Expect
from cortiq.checks.proposal import EDITABLE, Proposal
from cortiq.checks.shapes import SHAPES
from cortiq.checks.stage import Instrument, stage
from cortiq.checks.stubs import stub
from cortiq.errors import RefusedError
from cortiq.prompt.briefing import briefing
from cortiq.prompt.request import Request, strict_schema
from cortiq.records import UserConfig
from services.library.suites import case_toml
from services.store.check_runs import CaseResult, CheckRun

_BRIEF = f"""\
You help a trader whose trading session is played by a language model. Each check shows that \
model a short market and compares its decision with what the trader expects.

Find the true cause of each failure. Mostly the playbook is unclear, and you reword it, keeping \
the trader's strategy as it is. Change a case only where the case itself is wrong, and never \
just to make it pass: every deleted, disabled, recategorised or loosened case and every moved \
default is pointed out to the trader. If nothing should change, make no changes and say why.

# Your reply
One JSON object:
- summary: what you found and did, in a few sentences.
- session_changes: each has a field, such as playbooks.0.entry or parameters.0.default, and its \
whole new value: text as it is, anything else as JSON. Only these may change: \
{", ".join(EDITABLE)}.
- case_changes: each has a case's name, a reason (without one, nothing is run) and toml: the whole \
case as it should be, written like those below. A new name adds a case; empty toml deletes one.
Changes apply to the session and the cases as they are shown now."""


def repair_request(
    content: Content, run: CheckRun, market: Instrument, write: bool, history: Sequence[str]
) -> Request:
    """Stubs and missing categories are shown only where the model is to `write` them."""
    session, suite = content
    editable = session.model_dump(mode="json", include={"symbol", *EDITABLE})
    sections = [f"# The session\n{json.dumps(editable, ensure_ascii=False)}"]
    failures = []
    for case, result in zip(suite.cases, run.results, strict=True):
        if result.outcome == "failed":
            failures.append("\n".join(_failure(case, result, content, market)))
        elif result.outcome != "unwritten":
            sections.append(f"# A case that is {result.outcome}\n{_toml(case)}")
    if failures:
        fixed_part = briefing(session.with_parameters({}), market.spec)
        sections += [f"# How every prompt begins\n{_quoted(fixed_part)}", *failures]
    if write:
        wanted = [case for case in suite.cases if case.enabled and case.stub]
        wanted += [stub(category, session) for category in suite.missing]
        sections += [
            "# A case to write\nMake this sketch follow from the playbook, and leave out its todo."
            f"\n{_toml(case)}"
            for case in wanted
        ]
    if history:
        sections.append("\n".join(["# Your earlier attempts", *history]))
    return Request(f"{_BRIEF}\n\n{_format()}", "\n\n".join(sections), (), strict_schema(Proposal))


def _failure(case: Case, result: CaseResult, content: Content, market: Instrument) -> Iterator[str]:
    yield f"# A case that failed\n{_toml(case)}\n## Why\n{result.message}"
    try:
        staged = stage(case, content.session, market)
        request = staged.request
    except RefusedError:
        return
    yield f"One unit is {staged.unit} points. The last close is {staged.shown(staged.last_close)}."
    if request:
        yield f"## The rest of its prompt\n{_quoted(request.user)}"
    if result.reply is not None:
        yield f"## The reply\n{_quoted(result.reply[:8000])}"


def _toml(case: Case) -> str:
    # A cut's rows and news hold the real dates and prices, which its run may have masked.
    real = "Its candles are real ones. They stay, unless you give it a candles table.\n"
    if case.cut and case.cut.mask_offset:
        real, case = f"{real}So does its news.\n", case.replace(news=())
    return real * bool(case.cut) + case_toml(case, rows=False).strip()


def _quoted(text: str) -> str:
    return "\n".join(f"> {line}" for line in text.splitlines())


def _format() -> str:
    def fields(model: type[UserConfig]) -> str:
        return "\n".join(
            f"- {name}{': ' + field.description if field.description else ''}"
            for name, field in model.model_fields.items()
        )

    shapes = "\n".join(f"- {kind}: {meaning}" for kind, meaning in SHAPES.items())
    return f"""\
# A case
Its keys are name, category, parameters (overrides of the defaults), balance, positions, news, \
context (text by package name), candles and expect.
The categories are {", ".join(TITLES)}.
One unit is the height of an ordinary candle. Every level is in units from the last close, \
negative below it.
## candles
{fields(Drawn)}
history is range, up, down or none. A shape is its kind, its number of candles and "by" its size \
in units, as in "range 12 by 2", "up 3 by 2.5", "wick down by 2", "missing 8":
{shapes}
## Each of positions
{fields(Position)}
## Each of news
{fields(News)}
## expect
{fields(Expect)}
The actions are {", ".join(ACTS)}; the entries MARKET, LIMIT, STOP; the exits SL, TP, CLOSE, \
SESSION_END, STOP_OUT, END; the results win, loss. A level or a ratio is {{min = 1, max = 2}}. \
An action that the simulator drops always fails the case."""

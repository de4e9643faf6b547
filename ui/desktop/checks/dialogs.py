"""What is asked before a repair or a preview spends money, and the preview's outcome."""

from PySide6.QtWidgets import QWidget

from cortiq.session.provider import Provider
from cortiq.session.session import Session
from services.facade.checks import GOALS, Goal, Preview
from services.facade.library import SESSIONS
from services.facade.spending import Quote, describe_spent
from services.facade.times import format_time
from ui.desktop import kit
from ui.desktop.app_context import AppContext
from ui.desktop.spending import Agreed, ask_to_spend
from ui.presenters.decisions import Words

_ABOUT_REPAIRS = (
    "The model proposes a change and tries it, four times at most. Nothing is applied until you "
    "accept it."
)


def ask_repair(
    ctx: AppContext, parent: QWidget, session: Session, goal: Goal
) -> tuple[Provider, float | None] | None:
    """The model that is to propose, and the cap."""
    providers = [session.provider, *(each.content.provider for each in SESSIONS.all(ctx.home))]
    models = kit.Select({each: each.label for each in providers if each.kind != "baseline"})
    chosen = [models.value() or session.provider]
    models.currentIndexChanged.connect(lambda: chosen.append(models.value()))
    field = kit.Field("Proposed by", models)
    agreed = ask_to_spend(parent, GOALS[goal], _ABOUT_REPAIRS, "Start", field)
    return (chosen[-1], agreed.value) if agreed else None


def show_preview(ctx: AppContext, parent: QWidget, session: Session, busy: QWidget) -> None:
    def play(cap: float | None) -> str:
        trial = Preview(ctx.home, session, max_cost=cap)
        ctx.jobs.track(trial.job)
        words, told = Words(trial.scenario.spec), []
        for cycle, _, _ in trial.steps():
            done = [f"{words.action(a)}. {words.verdict(a)}" for a in cycle.actions]
            lines = [format_time(cycle.time), *(done or [cycle.error or "Wait"]), cycle.rationale]
            told.append("\n".join(lines))
        if trial.budget.spent.tokens:
            told.append(f"Spent {describe_spent(trial.budget.spent)}.")
        return "\n\n".join(told)

    def show(text: str) -> None:
        kit.show_text(parent, "A few cycles on the latest candles", text)

    def offer(quote: Quote) -> None:
        free = not quote.calls
        if (
            agreed := Agreed(None)
            if free
            else ask_to_spend(parent, "Preview?", str(quote), "Preview")
        ):
            ctx.call(lambda: play(agreed.value), show, owner=parent, busy=busy)

    ctx.call(lambda: Preview(ctx.home, session).quote(), offer, owner=parent, busy=busy)

"""The forms for the parts of a session."""

from functools import partial
from typing import Any, get_args

from cortiq.errors import RefusedError
from cortiq.market.clock import WEEKDAYS, zone_names
from cortiq.market.indicators import FORMULAS, indicator
from cortiq.market.timeframes import SECONDS
from cortiq.session.challenge import Challenge
from cortiq.session.context import ContextKind, ContextPackage
from cortiq.session.data_package import (
    CalendarData,
    DataPackage,
    NamedRange,
    ReferenceSymbol,
    ShownLevels,
    TimeframeData,
)
from cortiq.session.filter import Filter
from cortiq.session.hours import Hours
from cortiq.session.money import COST_PROFILES, Account, Costs, Risk
from cortiq.session.parameters import Parameter
from cortiq.session.playbook import PROSE_FIELDS, Playbook
from cortiq.session.ranking import Rank, Screen
from ui.desktop.app_context import AppContext
from ui.desktop.forms.from_models import defaults, form_of, parts_of
from ui.desktop.forms.groups import Form, Items, Maybe
from ui.desktop.forms.parts import Choice, Line, Lines, NamedNumbers, Part, Prose, Several, Words
from ui.desktop.kit.fields import with_decimal_point
from ui.desktop.model_setup.choice import ModelChoice

BLANK_PLAYBOOK = defaults(Playbook, name="New playbook")
USUAL_CHALLENGE = defaults(
    Challenge, profit_target_pct=8, max_daily_loss_pct=5, max_total_loss_pct=10, min_trading_days=4
)
BLANK_TIMEFRAME = defaults(TimeframeData, timeframe="M15")
BLANK_PACKAGE = defaults(DataPackage, name="New data package", timeframes=[BLANK_TIMEFRAME])
_TYPES = {"float": "Number", "int": "Whole number", "bool": "Yes or no", "text": "Text"}
_EXAMPLES = {
    "bias": "only buy while the H4 close is above its EMA(50).",
    "setup": "the price pulls back to the M15 EMA(20) without closing below it.",
    "entry": "buy at market when an M15 candle closes above the high of the one before.",
    "risk": "put the SL one ATR(14) below the pullback's low, and the TP twice as far.",
    "management": "move the SL to the entry once the trade has made 1 R.",
    "invalidation": "no trade if an M15 candle closes below the EMA(50).",
}
_INDICATORS = ", ".join(str(indicator(name)) for name in FORMULAS)
_BLANK_RANGE = {"name": "Asia", "start": "00:00", "end": "07:00"}


class ParameterForm(Form):
    """The fields that declare one of a session's parameters."""

    def __init__(self) -> None:
        labels: dict[str, str | Part] = {"name": "Name", "type": Choice("Type", _TYPES)}
        labels |= {"default": "Default", "min": "Least"}
        labels |= {"max": "Most", "choices": "Choices", "description": "Description"}
        parts = parts_of(Parameter, labels)
        parts["description"].wide = True
        for bound in (parts["min"], parts["max"]):
            assert isinstance(bound, Line)
            bound.read = partial(with_decimal_point, percent=True)
        super().__init__(parts)

    def value(self) -> Any:
        """With the default in the parameter's own type, not as the text that was typed."""
        fields = super().value()
        if fields["type"] in ("int", "float") and "default" in fields:
            whole = fields["type"] == "int"
            fields["default"] = with_decimal_point(fields["default"], whole=whole, percent=True)
        try:
            return fields | {"default": Parameter.parse(fields).read(fields["default"])}
        except RefusedError:
            return fields


class LayerNeeds(Form):
    """The fields that say which context a playbook needs."""

    def __init__(self) -> None:
        needs = {None: "Optional", "required": "Required"}
        super().__init__(
            {kind: Choice(f"{kind.capitalize()} context", needs) for kind in get_args(ContextKind)}
        )


def playbook_form() -> Form:
    return form_of(
        Playbook,
        4,
        name="Name",
        direction="Direction",
        primary_timeframe="Primary timeframe",
        entry_timeframe="Entry timeframe",
        **{
            name: Prose(name.capitalize(), empty=f"For example: {_EXAMPLES[name]}")
            for name in PROSE_FIELDS
        },
        context=LayerNeeds(),
    )


def package_form() -> Form:
    def timeframe() -> Form:
        indicators = Words("Indicators", _INDICATORS)
        indicators.wide = True
        return form_of(
            TimeframeData,
            timeframe="Timeframe",
            candles="Candles",
            indicator_values="Indicator values",
            indicators=indicators,
            chart="Add a chart image, for models with vision",
        )

    def named_range() -> Form:
        zone = Line("Time zone", empty="The session's", suggestions=zone_names())
        return form_of(NamedRange, 4, name="Name", start="From", end=Line("To"), timezone=zone)

    def reference() -> Form:
        def shown() -> Form:
            return form_of(
                TimeframeData,
                timeframe="Timeframe",
                candles="Candles",
                indicators=Words("Indicators"),
            )

        symbol = Line(
            "Symbol", "Its closed candles are shown, and it is not traded.", "Such as DXY"
        )
        return form_of(ReferenceSymbol, symbol=symbol, timeframes=Items("Timeframe", shown, hourly))

    hourly = defaults(TimeframeData, timeframe="H1", candles=12)
    calendar = form_of(
        CalendarData, min_impact="Least impact", hours_ahead="Hours ahead", hours_back="Hours back"
    )
    return form_of(
        DataPackage,
        2,
        name="Name",
        trade_history="Closed trades",
        account="Show the balance, equity, lots and money",
        calendar=Maybe("Show the economic calendar", calendar, defaults(CalendarData)),
        timeframes=Items("Timeframe", timeframe, BLANK_TIMEFRAME),
        references=Items("Reference symbol", reference, {"timeframes": [hourly]}),
        levels=Several("Levels", get_args(ShownLevels), str.capitalize),
        swings=Several("Latest swing highs and lows", SECONDS),
        ranges=Items("Time range", named_range, _BLANK_RANGE),
    )


def context_form(ctx: AppContext) -> Form:
    return form_of(
        ContextPackage,
        name="Name",
        kind="Kind",
        valid_hours=Line(
            "Valid for (hours)", "Default: profile 720, preparation 24, sentiment 12."
        ),
        instructions="Instructions",
        provider=Maybe("Use another model than the session's", ModelChoice(ctx, ""), {}),
    )


def hours_form() -> Maybe:
    form = form_of(
        Hours,
        start="From",
        end="To",
        timezone=Line("Time zone", empty="UTC", suggestions=zone_names()),
        days=Several("Days", WEEKDAYS, lambda day: day[:3]),
        close_at_end="Close everything at the end of each day",
    )
    usual = defaults(Hours, start="07:00", end="16:00", days=WEEKDAYS[:5], close_at_end=True)
    return Maybe("Trade only at set hours", form, usual)


def filter_form() -> Form:
    example = "One to a line, such as H1 ADX(14) > 25 and M15 close > Asia high. Any one is enough."
    return form_of(
        Filter,
        2,
        when=Lines("Conditions", example),
        news_minutes=Line("Minutes around high-impact news", "No entries then."),
        max_spread_points=Line("Widest spread (points)", "No entries at a wider one."),
    )


def rank_form() -> Maybe:
    by = Choice("Rank by", {"score": "The model's score", "screen_rank": "The screen's order"})
    form = form_of(
        Rank, by=by, max_new_positions="Entries a minute", min_score="Least score (0 to 1)"
    )
    return Maybe("Rank the entries of one minute", form, defaults(Rank, max_new_positions=1))


def screen_form() -> Maybe:
    form = form_of(Screen, 2, by="Order by", top="Symbols a day", lowest_first="Lowest first")
    return Maybe("Screen the symbols as each day begins", form, defaults(Screen, top=3))


def account_form() -> Form:
    return form_of(
        Account,
        4,
        currency="Currency",
        kind="Kind",
        leverage="Leverage",
        stop_out_pct="Stop-out (%)",
        rates=NamedNumbers("Exchange rates", Account.model_fields["rates"].description or ""),
    )


def risk_form() -> Form:
    return form_of(
        Risk,
        4,
        risk_per_trade_pct="Risk per trade (%)",
        max_open_positions="Open positions",
        max_daily_trades="Trades a day",
        max_losing_streak="Losing streak",
        max_daily_loss_pct="Daily loss (%)",
        max_weekly_loss_pct="Weekly loss (%)",
        daily_profit_target_pct="Daily target (%)",
        weekly_profit_target_pct="Weekly target (%)",
        allow_no_stop_loss="Allow entries without an SL",
    )


def challenge_form() -> Form:
    return form_of(
        Challenge,
        4,
        profit_target_pct=Line("Profit target (%)"),
        max_daily_loss_pct=Line("Daily loss (%)"),
        max_total_loss_pct=Line("Total loss (%)"),
        min_trading_days=Line("Least trading days"),
        trailing="Count the total loss from the highest equity",
    )


def costs_form() -> Form:
    profile = Choice(
        "Profile", {name: name.replace("-", " ").capitalize() for name in COST_PROFILES}
    )
    spreads = {"typical": "At least typical", "recorded": "As recorded", "none": "None"}
    form = form_of(
        Costs,
        4,
        profile=profile,
        spread=Choice("Spread", spreads),
        extra_spread_points="Extra spread (points)",
        slippage_points="Slippage (points)",
        commission_per_lot="Commission a lot, each side",
        commission_per_share="Commission a share",
        commission_bps="Commission (basis points)",
        commission_min="Least commission",
        commission_max_pct="Most commission (%)",
        swap="Charge swap",
    )

    def take_profile() -> None:
        if profile.value() != "custom":
            form.load(Costs(profile=profile.value()).model_dump())

    profile.input.activated.connect(take_profile)
    return form

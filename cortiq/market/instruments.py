"""Typical retail contract terms. Brokers differ, so every value can be edited after an import."""

from typing import Any, Literal, NamedTuple

# forex: Sunday 17:00 to Friday 17:00 in New York. futures: the same, from 18:00.
Week = Literal["forex", "futures", "always", "unknown"]


class PresetSource(NamedTuple):
    """What a preset is made from. `spec` has those fields that follow from no other."""

    market: str
    # Candles outside this range are of another instrument.
    prices: tuple[float, float]
    # The most digits that brokers quote.
    finest: int
    spec: dict[str, Any]
    week: Week = "unknown"
    aliases: tuple[str, ...] = ()


# Percent of a position's value a year, charged to longs and shorts alike. A real swap is this
# markup plus or minus a difference in interest rates, which changes too often to have a preset.
FINANCING = {"forex": 1.0, "metal": 2.5, "index": 3.0, "crypto": 20.0}

# The rough worth of each currency, which gives tick values and plausible prices.
# Every pair of these is a preset, base first in this order.
DOLLARS = {
    "EUR": 1.15,
    "GBP": 1.33,
    "AUD": 0.67,
    "NZD": 0.59,
    "USD": 1.0,
    "CAD": 0.72,
    "CHF": 1.22,
    "JPY": 0.0066,
}

# In points. As much again is added after the rollover.
FOREX_SPREADS = {
    "EURUSD": 8,
    "GBPUSD": 10,
    "AUDUSD": 10,
    "NZDUSD": 14,
    "USDCAD": 14,
    "USDCHF": 12,
    "USDJPY": 10,
    "EURGBP": 12,
    "EURJPY": 15,
}
OTHER_CROSS_SPREAD = 22

INSTRUMENTS = {
    "XAUUSD": PresetSource(
        market="metal",
        aliases=("GOLD",),
        week="futures",
        prices=(200, 20_000),
        finest=3,
        spec={
            "digits": 2,
            "contract_size": 100,
            "currency_base": "XAU",
            "spread": 20,
            "rollover_extra_spread": 15,
            "rollover_break_minutes": 60,
        },
    ),
    "XAGUSD": PresetSource(
        market="metal",
        aliases=("SILVER",),
        week="futures",
        prices=(3, 500),
        finest=5,
        spec={
            "digits": 3,
            "contract_size": 5000,
            "currency_base": "XAG",
            "spread": 25,
            "rollover_extra_spread": 18,
            "rollover_break_minutes": 60,
        },
    ),
    "US30": PresetSource(
        market="index",
        aliases=("DJ30", "WS30", "DOW30", "DJI30", "USA30", "USA30IDXUSD"),
        week="futures",
        prices=(6000, 150_000),
        finest=3,
        spec={
            "digits": 2,
            "contract_size": 1,
            "spread": 320,
            "rollover_extra_spread": 60,
            "rollover_break_minutes": 60,
            "swap_triple_day": "Friday",
        },
    ),
    "US500": PresetSource(
        market="index",
        aliases=("SPX500", "SP500", "USA500", "SPXUSD", "SPX500USD", "USA500IDXUSD"),
        week="futures",
        prices=(600, 20_000),
        finest=3,
        spec={
            "digits": 2,
            "contract_size": 1,
            "spread": 50,
            "rollover_extra_spread": 10,
            "rollover_break_minutes": 60,
            "swap_triple_day": "Friday",
        },
    ),
    "NAS100": PresetSource(
        market="index",
        aliases=("US100", "USTEC", "NDX100", "USTECH", "NSXUSD", "NAS100USD", "USATECHIDXUSD"),
        week="futures",
        prices=(750, 100_000),
        finest=3,
        spec={
            "digits": 2,
            "contract_size": 1,
            "spread": 120,
            "rollover_extra_spread": 24,
            "rollover_break_minutes": 60,
            "swap_triple_day": "Friday",
        },
    ),
    "US2000": PresetSource(
        market="index",
        aliases=("RUSSELL2000",),
        week="futures",
        prices=(300, 10_000),
        finest=3,
        spec={
            "digits": 2,
            "contract_size": 1,
            "spread": 40,
            "rollover_extra_spread": 8,
            "rollover_break_minutes": 60,
            "swap_triple_day": "Friday",
        },
    ),
    "GER40": PresetSource(
        market="index",
        aliases=("DE40", "DAX40", "GER30", "DE30", "DAX30", "GRXEUR", "DEUIDXEUR"),
        prices=(2000, 80_000),
        finest=3,
        spec={
            "digits": 2,
            "contract_size": 1,
            "currency_profit": "EUR",
            "spread": 120,
            "swap_triple_day": "Friday",
        },
    ),
    "FRA40": PresetSource(
        market="index",
        aliases=("F40", "FR40", "CAC40"),
        prices=(2000, 25_000),
        finest=3,
        spec={
            "digits": 2,
            "contract_size": 1,
            "currency_profit": "EUR",
            "spread": 120,
            "swap_triple_day": "Friday",
        },
    ),
    "EU50": PresetSource(
        market="index",
        aliases=("STOXX50", "EUSTX50"),
        prices=(1500, 20_000),
        finest=3,
        spec={
            "digits": 2,
            "contract_size": 1,
            "currency_profit": "EUR",
            "spread": 150,
            "swap_triple_day": "Friday",
        },
    ),
    "UK100": PresetSource(
        market="index",
        aliases=("FTSE100", "UKXGBP", "GBRIDXGBP"),
        prices=(3000, 30_000),
        finest=3,
        spec={
            "digits": 2,
            "contract_size": 1,
            "currency_profit": "GBP",
            "spread": 120,
            "swap_triple_day": "Friday",
        },
    ),
    "JP225": PresetSource(
        market="index",
        aliases=("JPN225", "NIKKEI225", "JPXJPY", "JPNIDXJPY"),
        prices=(6000, 200_000),
        finest=3,
        spec={
            "digits": 2,
            "contract_size": 100,
            "currency_profit": "JPY",
            "spread": 800,
            "swap_triple_day": "Friday",
        },
    ),
    "AUS200": PresetSource(
        market="index",
        aliases=("AU200", "ASX200"),
        prices=(2500, 25_000),
        finest=3,
        spec={
            "digits": 2,
            "contract_size": 1,
            "currency_profit": "AUD",
            "spread": 150,
            "swap_triple_day": "Friday",
        },
    ),
    "BTCUSD": PresetSource(
        market="crypto",
        aliases=("BTCUSDT", "BTCUSDC", "XBTUSD", "BITCOIN", "BTC"),
        week="always",
        prices=(100, 2_000_000),
        finest=3,
        spec={
            "digits": 2,
            "contract_size": 1,
            "currency_base": "BTC",
            "spread": 1500,
            "swap_triple_day": "Friday",
        },
    ),
    "ETHUSD": PresetSource(
        market="crypto",
        aliases=("ETHUSDT", "ETHUSDC", "ETHEREUM", "ETH"),
        week="always",
        prices=(5, 25_000),
        finest=3,
        spec={
            "digits": 2,
            "contract_size": 1,
            "currency_base": "ETH",
            "spread": 150,
            "swap_triple_day": "Friday",
        },
    ),
}

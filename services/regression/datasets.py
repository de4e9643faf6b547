"""A test's candles, and the scenario that it plays."""

from collections.abc import Mapping
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from cortiq.engine.preflight import check_convertible
from cortiq.errors import refusal
from cortiq.market.candles import COLUMNS, PRICES, Candles
from cortiq.market.clock import MINUTE
from cortiq.market.conversion import ConvertingPair, conversion_rates
from cortiq.market.exchange_rates import reference_rates
from cortiq.market.spreads import with_missing_spreads_filled
from cortiq.session.scenario import Scenario
from cortiq.session.session import Session
from services.regression.files import MaskedDataset, RegressionTest, reading
from services.store.candle_files import content_digest
from services.store.toml_files import read_toml
from services.store.writing import replacing

_TIME = pa.timestamp("s", "UTC")


def datasets_of(test: RegressionTest, session: Session) -> dict[str, MaskedDataset]:
    """A pinned test has frozen all that it uses. Any other gets what a new run would."""
    given = test.datasets(session.all_symbols[0])
    datasets = {name: _named(given, name, "other_symbols") for name in session.all_symbols}
    if test.expected is not None:
        return datasets
    start, end = int(test.window.start.timestamp()), int(test.window.end.timestamp())
    currency, fills = session.account.currency, session.costs.spread == "recorded"
    for name, each in datasets.items():
        rates = each.reference_rates or reference_rates(each.spec, currency, start, end)
        datasets[name] = each.replace(reference_rates=rates or None, fills_missing_spreads=fills)
    return datasets


def scenarios_of(test: RegressionTest, folder: Path) -> list[Scenario]:
    session = read_toml(folder / test.session, Session).with_parameters(test.parameters)
    if not session.data_package:
        raise refusal("no_data_package", f"{test.session} has no data package.", "Add one.")
    references = [
        _scenario(test, folder, shown, _named(test.references, name, "references"))
        for name, shown in session.references.items()
    ]
    scenarios = [
        _scenario(test, folder, session.on(name), dataset).showing(references)
        for name, dataset in datasets_of(test, session).items()
    ]
    for scenario in scenarios if test.expected is None else ():
        check_convertible(scenario)
    return scenarios


def _named(datasets: Mapping[str, MaskedDataset], symbol: str, field: str) -> MaskedDataset:
    if symbol not in datasets:
        message = f"{field}: the session names {symbol}, and the test has no data for it."
        raise refusal("unknown_symbol", message, "Add it, or pin a new run.")
    return datasets[symbol]


def _scenario(
    test: RegressionTest, folder: Path, session: Session, dataset: MaskedDataset
) -> Scenario:
    start, end = int(test.window.start.timestamp()), int(test.window.end.timestamp())
    candles = read_candles(folder / dataset.candles, dataset.spec.digits)
    bars = candles.between(start, end, session.package.warm_up_bars)
    if len(bars) < 2 or not len(bars.between(start, end)):
        raise refusal("period_not_covered", f"{dataset.candles} has no candles in the window.")
    if dataset.fills_missing_spreads:
        bars = with_missing_spreads_filled(bars, dataset.spec)[:]
    pair = None
    if given := dataset.conversion:
        converting = read_candles(folder / given.candles, given.digits)
        pair = ConvertingPair(converting, given.digits, given.inverted)
    stated = session.account.stated_rate(dataset.spec)
    rates = conversion_rates(bars.time, pair, dataset.reference_rates, stated)
    return Scenario(
        session=session,
        spec=dataset.spec,
        bars=bars,
        start=start,
        end=end,
        capital=test.capital,
        rates=rates,
        calendar=sorted(dataset.calendar, key=lambda event: event.time),
        artifacts=dataset.artifacts,
        mask_offset=dataset.mask_offset,
        earlier_bars=partial(candles.last_before, bars.time.item(0)),
        longer_history={
            timeframe: read_candles(folder / name, dataset.spec.digits)
            for timeframe, name in dataset.longer_history.items()
        },
    )


def write_candles(folder: Path, candles: Candles, digits: int) -> str:
    """Named after their content, so that tests on the same candles share the file."""
    name = f"candles-{content_digest(candles, digits)[:12]}.parquet"
    columns = candles.columns() | {price: getattr(candles, price) / 10**digits for price in PRICES}
    table = pa.table(columns | {"time": pa.array(candles.time, _TIME)})
    with replacing(folder / name) as file:
        pyarrow.parquet.write_table(
            table,
            file,
            compression="zstd",
            use_dictionary=[*COLUMNS][1:],
            column_encoding={"time": "DELTA_BINARY_PACKED"},
        )
    return name


def read_candles(path: Path, digits: int) -> Candles:
    with reading(path):
        return _read(path, digits, path.stat().st_mtime_ns)


@lru_cache(maxsize=4)
def _read(path: Path, digits: int, _modified: int) -> Candles:
    if path.suffix.lower() == ".csv":
        table = pyarrow.csv.read_csv(path)
    else:
        table = pyarrow.parquet.ParquetFile(path).read(use_threads=False)
    columns = {name: table[name].cast(pa.float64()).to_numpy() for name in [*COLUMNS][1:]}
    if not all(np.isfinite(column).all() for column in columns.values()):
        raise ValueError("it has empty cells")
    for name in PRICES:
        columns[name] = np.rint(columns[name] * 10**digits)
    c = Candles.of(time=table["time"].cast(_TIME).cast(pa.int64()).to_numpy(), **columns)
    if (np.diff(c.time) < MINUTE).any():
        raise ValueError("its times are not in order, a minute or more apart")
    if ((c.low > np.minimum(c.open, c.close)) | (c.high < np.maximum(c.open, c.close))).any():
        raise ValueError("it holds an impossible candle")
    return c

"""The terms of the account from which a symbol's spec was taken, and their use in sessions."""

from collections.abc import Iterator

from cortiq.errors import Notice, refusal
from cortiq.records import Record
from cortiq.session.money import Account
from cortiq.session.session import Session
from services.store.home import Home

ACCOUNT_SETTING = "broker's account for {}"


class BrokerAccount(Record):
    """The commission is for one lot and side, in `currency`; None where no deal shows it."""

    server: str
    currency: str
    leverage: float
    # None where the broker states it in money.
    stop_out_pct: float | None
    commission_per_lot: float | None

    def __str__(self) -> str:
        terms = [self.currency, f"leverage {self.leverage:g}"]
        if self.stop_out_pct is not None:
            terms.append(f"stop-out at {self.stop_out_pct:g}%")
        commission = "It has no deals in this symbol to show a commission."
        if self.commission_per_lot is not None:
            commission = f"Its deals paid {self.commission_per_lot:g} a lot on each side."
        return f"Account at {self.server}: {', '.join(terms)}. {commission}"


def save_account(home: Home, symbol: str, account: BrokerAccount) -> None:
    home.set_setting(ACCOUNT_SETTING.format(symbol.strip().upper()), account.model_dump())


def find_account(home: Home, symbol: str) -> BrokerAccount | None:
    stored = home.setting(ACCOUNT_SETTING.format(symbol.strip().upper()))
    return BrokerAccount(**stored) if stored else None


def get_account(home: Home, symbol: str) -> BrokerAccount:
    if account := find_account(home, symbol):
        return account
    remedy = f"Read it with `cortiq data spec {symbol} --from-terminal`."
    raise refusal("no_account", f"No account has been read for {symbol}.", remedy)


def with_broker_stop_out(home: Home, session: Session) -> Session:
    """The broker's stop-out level replaces the default one, but none that the user has changed.
    Of several symbols, the first that came with an account decides."""
    accounts = filter(None, (find_account(home, symbol) for symbol in session.all_symbols))
    account, default = next(accounts, None), Account().stop_out_pct
    if not account or account.stop_out_pct is None or session.account.stop_out_pct != default:
        return session
    return session.replace(account=session.account.replace(stop_out_pct=account.stop_out_pct))


def unpaid_commission(home: Home, session: Session) -> Iterator[Notice]:
    account, costs = find_account(home, session.symbol), session.costs
    charged = costs.commission_per_lot or costs.commission_per_share or costs.commission_bps
    if account and account.commission_per_lot and costs.profile == "custom" and not charged:
        yield Notice(
            "commission_left_out",
            f"Your deals in {session.symbol} paid {account.commission_per_lot:g} "
            f"{account.currency} a lot on each side, and this session charges no commission.",
            "Set commission_per_lot under its costs, or take the account's terms under Market "
            f"data or with `cortiq data account {session.symbol} --use-in SESSION`.",
        )

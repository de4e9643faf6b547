"""MetaTrader 5: downloading candles, specs and the account's terms."""

from typing import TYPE_CHECKING

from services.facade import import_on_use

if TYPE_CHECKING:
    from services.data.broker_account import BrokerAccount, find_account, get_account
    from services.data.terminal.connection import why_unavailable
    from services.data.terminal.download import (
        connect,
        describe_lack,
        downloadable,
        take_spec,
        terminal_path,
    )
    from services.data.terminal.download import download as download_candles
    from services.library.editing import adopt_account
else:
    __getattr__ = import_on_use(__file__)

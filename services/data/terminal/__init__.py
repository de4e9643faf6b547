"""The MetaTrader 5 terminal, which is only ever read."""

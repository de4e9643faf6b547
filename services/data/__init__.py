"""Candles and calendars from files and the MetaTrader 5 terminal."""

"""`cortiq.backtest`: DataFrames in and out, with any function as the trader."""

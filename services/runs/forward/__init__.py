"""Forward tests: runs on candles that come as time passes."""

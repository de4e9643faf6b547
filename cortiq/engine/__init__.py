"""The loop that plays a session: when to consult a trader, and what it may see."""

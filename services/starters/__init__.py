"""What ships with Cortiq: generated candles, and the starter sessions with their checks."""

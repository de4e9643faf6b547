"""What a suite has to cover."""

from typing import Literal

Category = Literal[
    "long_setup",
    "short_setup",
    "no_setup",
    "invalidated_setup",
    "stop_and_risk",
    "target_and_reward",
    "managing_a_position",
    "no_duplicate_entry",
    "session_boundary",
    "gap_or_short_history",
    "ambiguous_bar",
    "no_look_ahead",
    "other",
]
TITLES: dict[Category, str] = {
    "long_setup": "Long setup",
    "short_setup": "Short setup",
    "no_setup": "No setup",
    "invalidated_setup": "Invalidated setup",
    "stop_and_risk": "Stop placement and risk",
    "target_and_reward": "Target and reward-to-risk",
    "managing_a_position": "Managing an open position",
    "no_duplicate_entry": "No duplicate entry",
    "session_boundary": "Session boundary",
    "gap_or_short_history": "Gap or short history",
    "ambiguous_bar": "Ambiguous bar booked as a loss",
    "no_look_ahead": "No look-ahead",
    "other": "Other",
}
REQUIRED: tuple[Category, ...] = tuple(category for category in TITLES if category != "other")
# What a case must have to count for its category. `Case.fits_category` holds the rules.
NEEDS: dict[Category, str] = {
    "long_setup": "expect a BUY, or a WAIT where the session only sells",
    "short_setup": "expect a SELL, or a WAIT where the session only buys",
    "no_setup": "allow no entry",
    "invalidated_setup": "allow no entry",
    "stop_and_risk": "give bounds for the SL or the risk",
    "target_and_reward": "bound the TP, a target or the reward-to-risk, or expect an exit",
    "managing_a_position": "hold a position",
    "no_duplicate_entry": "hold a position and allow no entry",
    "session_boundary": "set its time or day",
    "gap_or_short_history": "have a gap, missing candles or no history",
    "ambiguous_bar": "expect an ambiguous fill",
    "no_look_ahead": "expect the future to be hidden",
}

"""A verdict in a word, a colour and an icon."""

STANDING_WORDS = {"good": "Passes", "doubt": "In doubt", "bad": "Fails", "unknown": "Unproven"}
STANDING_TONES = {"good": "success", "doubt": "warning", "bad": "danger", "unknown": "neutral"}
# The names of an icon and of its colour.
STANDINGS = {
    "good": ("check-circle", "success"),
    "doubt": ("warning", "warning"),
    "bad": ("x-circle", "danger"),
    "unknown": ("question", "muted"),
}

"""Building and trying Cortiq for Windows. None of it is part of the package."""

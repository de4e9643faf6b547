"""Reading the files that traders bring."""

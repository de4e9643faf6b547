"""Whether a result can be believed: the evidence, and the verdict drawn from it."""

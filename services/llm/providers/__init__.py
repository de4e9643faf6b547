"""Language models and the rule-based baseline."""

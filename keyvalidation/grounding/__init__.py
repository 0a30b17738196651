"""The Numeric Grounding benchmark: invented facts, and a question that they may or may not answer."""

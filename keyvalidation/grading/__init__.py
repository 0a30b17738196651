"""A reply's verdict: what people decided, then the rules, then a judge."""

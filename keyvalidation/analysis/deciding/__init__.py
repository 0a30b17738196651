"""People deciding replies that the rules left open, or a sample of all."""

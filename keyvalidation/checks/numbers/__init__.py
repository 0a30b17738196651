"""Reading numbers, with their units and their rounding."""

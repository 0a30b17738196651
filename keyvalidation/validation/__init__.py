"""The blind vote on each key, and the review of the rows that it contests."""

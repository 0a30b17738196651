"""What reviewers found: their answers' rates, and their notes."""

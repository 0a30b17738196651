"""Taking text out of a project for good: whole items, or the secrets and personal data in them."""

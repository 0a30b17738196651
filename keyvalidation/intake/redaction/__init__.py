"""Replacing secrets and personal data with placeholders."""

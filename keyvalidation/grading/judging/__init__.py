"""Asking judges, about a task's items and about replies, and the one record of their verdicts."""

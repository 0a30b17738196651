"""Queries: running them on an attached SQLite file, and comparing them where there is none."""

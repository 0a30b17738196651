"""Looking after a project as a whole: backups, moving its database, and erasure."""

"""Reports on runs and their scores."""

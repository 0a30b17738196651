"""Reports on the vote and on checks of keys."""

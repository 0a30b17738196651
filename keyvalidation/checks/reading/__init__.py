"""Taking a reply apart, before any check reads it."""

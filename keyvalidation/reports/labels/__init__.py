"""Reports on labels and the people who gave them."""

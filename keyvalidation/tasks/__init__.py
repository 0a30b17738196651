"""A task's definition and its record, and the only way to its rows, held-out ones included."""

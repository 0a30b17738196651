"""What an item holds, and how a person or a model is shown it. All of it is pure."""

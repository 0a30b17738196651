"""Finding an answer in prose, and the doubts that withhold credit for it."""

"""What is remembered of experience: the episode, the latest steps, or a counted model."""

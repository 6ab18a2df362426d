"""The agent-environment loop, where its steps come from, and how it is paced and compiled."""

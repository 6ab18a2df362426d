"""What is typed: the flags that commands share, read into worlds, agents and values."""

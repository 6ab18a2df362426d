"""Where estimates are kept, and how they are moved: tables, networks, traces and optimizers."""

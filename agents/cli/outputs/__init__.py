"""What comes out: text for people, JSON for programs, and files."""

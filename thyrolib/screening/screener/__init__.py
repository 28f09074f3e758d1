"""A trained screener: using, explaining and storing it."""

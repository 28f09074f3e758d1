"""From cells to numbers, dates, sexes and ages."""

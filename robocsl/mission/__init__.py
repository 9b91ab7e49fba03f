"""The loop that tidies by sight, and its dealings with the owner."""

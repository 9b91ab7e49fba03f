"""Plans what to measure and when to decide: policies, and how they are found and evaluated."""

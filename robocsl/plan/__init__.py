"""The time- and cost-sensitive decision process, its search and its policies."""

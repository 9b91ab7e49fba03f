"""The schemas of the parts of a policy file."""

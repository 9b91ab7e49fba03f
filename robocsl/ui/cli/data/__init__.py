"""Commands that work on files: tables, policies, models and journals."""

"""What was learned and what happened, as text, pictures and pages."""

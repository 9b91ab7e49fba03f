"""Online learners: they are taught one example at a time, and pay for every measurement."""

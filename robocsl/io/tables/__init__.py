"""Reading tables from files and programs, and writing them as CSV."""

"""The experiments of Tan and Schlimmer (1990), and two of their open questions."""

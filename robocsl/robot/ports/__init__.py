"""Serial ports, and the other processes that use them."""

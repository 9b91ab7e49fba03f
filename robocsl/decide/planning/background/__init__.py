"""Planning with measurements that run in the background."""

"""What `net` knows of a case."""

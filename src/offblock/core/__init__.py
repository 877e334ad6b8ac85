"""The distribution, its scores, the model file, and the plumbing that every part shares."""

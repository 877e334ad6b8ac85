"""Training neural networks with JAX. Knows nothing of flights."""

"""JAX compiles a training step again for each size of data, which takes far longer than these short trainings do."""

import os
from importlib.metadata import version

import pytest

# The older code generator is much quicker to run. XLA ends the process at a flag that it does not know.
if version("jaxlib") == "0.10.2":
    os.environ.setdefault("XLA_FLAGS", "--xla_cpu_use_fusion_emitters=false")


@pytest.fixture(scope="module")
def quick_compiles():
    """For tests of whole models. The tests of the layers and the training loops keep the compiler's optimisations."""
    import jax

    jax.config.update("jax_disable_most_optimizations", True)
    yield
    jax.config.update("jax_disable_most_optimizations", False)

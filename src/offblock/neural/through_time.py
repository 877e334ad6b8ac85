"""An LSTM's recurrence in JAX, with back-propagation through time spelled out.

Left to itself, JAX would add up the recurrent weights' gradient step by step, in small transposed products that
are slow on a CPU. Here it is one large product after the loop.
"""

import jax
import jax.numpy as jnp

from offblock.neural.sequence import gated
from offblock.neural.training import Tree


@jax.custom_vjp
def recurrence(recurrent: jax.Array, given: jax.Array) -> jax.Array:
    """As `sequence.recurrence`."""
    return _forwards(recurrent, given)[0]


def _forwards(recurrent: jax.Array, given: jax.Array) -> tuple[jax.Array, Tree]:
    def step(state: Tree, given: jax.Array) -> Tree:
        hidden, cell = state
        sums = given + hidden @ recurrent
        after = gated(sums, cell)
        return after, (after[0], sums, cell)

    blank = jnp.zeros((given.shape[1], len(recurrent)), given.dtype)
    hidden, sums, cells_before = jax.lax.scan(step, (blank, blank), given)[1]
    return hidden, (recurrent, hidden, sums, cells_before)


def _backwards(kept: Tree, by_output: jax.Array) -> tuple[jax.Array, jax.Array]:
    recurrent, hidden, sums, cells_before = kept
    transposed = recurrent.T

    def step(later: Tree, now: Tree) -> Tree:
        (by_hidden, by_cell), (by_output, sums, cell) = later, now
        by_sums, by_cell = jax.vjp(gated, sums, cell)[1]((by_hidden + by_output, by_cell))
        return (by_sums @ transposed, by_cell), by_sums

    blank = jnp.zeros_like(hidden[0])
    by_sums = jax.lax.scan(step, (blank, blank), (by_output, sums, cells_before), reverse=True)[1]
    before = jnp.concatenate([blank[None], hidden[:-1]])
    return before.reshape(-1, len(recurrent)).T @ by_sums.reshape(-1, len(transposed)), by_sums


recurrence.defvjp(_forwards, _backwards)

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.special import expit, softmax

from offblock.published.cnn_lstm_att import sequence
from offblock.published.cnn_lstm_att.sequence_training import SequenceTrainer, lstm_recurrence
from offblock.published.cnn_lstm_att.windows import LabelledWindows, Windows


@pytest.fixture
def random():
    return np.random.default_rng(0)


def network(random, stack, steps, outputs=3):
    return sequence.initial_weights(random, stack, steps=steps, features=4, filters=6, units=(8, 5), outputs=outputs)


def by_the_papers_formulas(weights, rows):
    """One window, a step at a time."""
    conv, attention, dense = weights["conv1"], weights["attention"], weights["dense"]
    pairs = zip([np.zeros(4), *rows], rows, strict=False)
    rows = [np.maximum(np.concatenate(pair) @ conv["w"] + conv["b"], 0) for pair in pairs]
    rows = [np.maximum(rows[step], rows[step + 1]) for step in range(0, len(rows), 2)]
    for layer in (weights["lstm1"], weights["lstm2"]):
        hidden = cell = np.zeros(len(layer["recurrent"]))
        for step, row in enumerate(rows):
            i, f, g, o = np.split(row @ layer["w"] + hidden @ layer["recurrent"] + layer["b"], 4)
            cell = expit(i) * np.tanh(g) + expit(f) * cell
            rows[step] = hidden = expit(o) * np.tanh(cell)
    shares = softmax([np.tanh(row @ attention["w"] + attention["b"]) @ attention["u"][:, 0] for row in rows])
    return shares @ rows @ dense["w"] + dense["b"]


def test_the_layers_follow_the_papers_formulas_on_numpy_and_jax(random):
    weights = jax.tree.map(lambda each: random.normal(size=each.shape) / 2, network(random, "cnn-lstm-att", 6))
    windows = random.random((6, 3, 4))
    expected = [by_the_papers_formulas(weights, windows[:, place]) for place in range(3)]
    on_jax = jax.jit(lambda *given: sequence.forward(given[0], "cnn-lstm-att", given[1], lstm_recurrence))
    np.testing.assert_allclose(sequence.forward(weights, "cnn-lstm-att", windows), expected)
    np.testing.assert_allclose(on_jax(weights, windows), expected, atol=1e-5)


@pytest.mark.parametrize("stack", sequence.STACKS)
@pytest.mark.parametrize("steps", [1, 5, 20])
def test_every_network_sees_the_last_row_of_its_own_window(random, stack, steps):
    weights, windows = network(random, stack, steps), random.random((steps, 2, 4))
    before = sequence.forward(weights, stack, windows)
    windows[-1, 0] += 9
    assert np.isclose(sequence.forward(weights, stack, windows), before).all(1).tolist() == [False, True]


def test_gradients_through_time_equal_finite_differences(random):
    recurrent, given, worth = (random.normal(size=shape) for shape in [(3, 12), (5, 2, 12), (5, 2, 3)])
    loss = jax.jit(jax.grad(lambda *both: jnp.sum(lstm_recurrence(*both) * worth), (0, 1)))
    for values, gradient in zip((recurrent, given), loss(recurrent, given), strict=True):
        nudge, before = 1e-7 * random.normal(size=values.shape), sequence.lstm_recurrence(recurrent, given)
        values += nudge
        change = np.sum((sequence.lstm_recurrence(recurrent, given) - before) * worth)
        assert change == pytest.approx(np.sum(np.asarray(gradient) * nudge), rel=1e-3, abs=0)


def test_joined_windows_keep_their_own_rows_and_their_gaps():
    first = Windows(np.array([[1.0], [2]]), np.array([[0, 1]]))
    second = Windows(np.array([[3.0], [4]]), np.array([[-1, 0], [0, 1]]))
    assert Windows.concat([first, second]).gathered(slice(None))[..., 0].T.tolist() == [[1, 2], [0, 3], [3, 4]]


def test_training_learns_a_class_planted_early_in_the_window_and_a_number_planted_last(random):
    def examples(count):
        rows = random.random((count + 3, 4), np.float32)
        return LabelledWindows(
            Windows(rows, np.arange(count)[:, None] + np.arange(4)), (rows[:-3, 0] > 0.5) * 1, rows[3:, 1]
        )

    recipe, held_out = SequenceTrainer(epochs=12, batch_size=25, rate=0.02, dropout=0.1, patience=25), examples(200)
    weights, curves = recipe.fit(network(random, "lstm", 4), "lstm", examples(1000), held_out, seed=0)
    found = held_out.windows.outputs(weights, "lstm")
    assert np.mean(found[:, :2].argmax(1) == held_out.classes) > 0.9
    assert np.abs(found[:, 2] - held_out.numbers).mean() < 0.1
    assert curves["held_out_loss"][-1] < curves["held_out_loss"][0] / 2

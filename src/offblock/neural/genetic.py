"""A genetic algorithm over two-level chromosomes: binary control genes above real ones. Fitness is minimised."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from offblock.core.arrays import Bools, Floats, Ints
from offblock.core.progress import track

GENE_LIMIT = 3.0
"""Real genes stay within this of zero."""

ADAPTIVE_CROSSOVER, ADAPTIVE_MUTATION = 1.0, 0.5
"""The rates of an individual no fitter than the mean: k1 = k2, and k3 = k4."""

FIXED_CROSSOVER, FIXED_MUTATION = 0.7, 0.1
MUTATED_SHARE = 0.1
"""Of a mutating individual's real genes."""

NARROWING = 2
"""Michalewicz's b: how fast mutation narrows with the generations."""

STALLED = 0.999


@dataclass(frozen=True)
class Population:
    """A row for each individual."""

    control: Bools
    real: Floats

    @classmethod
    def drawn(cls, random: Generator, size: int, controls: int, reals: int, *, all_on: bool = False) -> "Population":
        control = (random.random((size, controls)) < 0.5) | all_on
        return cls(_with_one_on(random, control), random.uniform(-GENE_LIMIT, GENE_LIMIT, (size, reals)))

    def __len__(self) -> int:
        return len(self.real)

    def __getitem__(self, rows: Ints | slice) -> "Population":
        return Population(self.control[rows], self.real[rows])


@dataclass(frozen=True)
class Evolved:
    best: Population
    """The one fittest individual of any generation."""
    history: dict[str, list[float]]
    """For each generation: `best_fitness`, `mean_fitness`, and control genes on, as `best_on` and `mean_on`."""


def evolve(
    population: Population,
    fitness_of: Callable[[Population], Floats],
    random: Generator,
    *,
    generations: int,
    adaptive: bool = True,
    goal: float = 0,
    patience: int | None = None,
) -> Evolved:
    """Breed until the fitness reaches `goal`, or has gained under 0.1% in `patience` generations.

    Without `adaptive` this is the ordinary algorithm: roulette selection, fixed rates, and fixed control genes.
    """
    breed = _adaptive_offspring if adaptive else _plain_offspring
    history: dict[str, list[float]] = {"best_fitness": [], "mean_fitness": [], "best_on": [], "mean_on": []}
    best, least = population[:1], [np.inf]
    for generation in track(range(generations), "Evolving", unit="generation"):
        fitness, on = fitness_of(population), population.control.sum(1)
        fittest = int(fitness.argmin())
        for values, value in zip(
            history.values(), (fitness.min(), fitness.mean(), on[fittest], on.mean()), strict=True
        ):
            values.append(float(value))
        if fitness[fittest] < least[-1]:
            best = population[fittest : fittest + 1]
        least.append(min(least[-1], fitness[fittest]))
        if least[-1] <= goal or (patience and generation >= patience and least[-1] > least[-1 - patience] * STALLED):
            break
        population = breed(random, population, fitness, generation / generations)
    return Evolved(best, history)


def tournaments(random: Generator, fitness: Floats) -> Ints:
    """A full set of parents, each the fitter of two drawn at random."""
    first, second = random.integers(len(fitness), size=(2, len(fitness)))
    return np.asarray(np.where(fitness[first] <= fitness[second], first, second))


def roulette(random: Generator, fitness: Floats) -> Ints:
    """A full set of parents, drawn with chances in proportion to 1 / fitness."""
    worth = 1 / np.maximum(fitness.astype(np.float64), 1e-12)
    return random.choice(len(fitness), len(fitness), p=worth / worth.sum())


def adaptive_rate(own: Floats, fitness: Floats, most: float) -> Floats:
    """After Srinivas and Patnaik: nil for the population's fittest, rising to `most` at its mean fitness."""
    spread = fitness.mean() - fitness.min()
    return np.asarray(most * np.minimum((own - fitness.min()) / max(spread, 1e-12), 1))


def mates(size: int) -> Ints:
    """Neighbours pair up. One that is left over is its own mate."""
    return np.asarray(np.minimum(np.arange(size) ^ 1, size - 1))


def crossed(random: Generator, parents: Population, rate: Floats | float) -> Population:
    """One-point crossover of control genes and whole arithmetic crossover of real ones. Mates share a rate."""
    size, controls = parents.control.shape
    mate, pair = parents[mates(size)], np.arange(size) // 2
    crosses = (random.random((size,))[pair] < rate)[:, None]
    beyond_cut = np.arange(controls) >= random.integers(1, max(controls, 2), (size, 1))[pair]
    share = random.random((size, 1))[pair] * crosses
    control = np.where(crosses & beyond_cut, mate.control, parents.control)
    return Population(control, parents.real + share * (mate.real - parents.real))


def mutated(random: Generator, population: Population, rate: Floats | float, progress: float) -> Population:
    """Each at `rate`: flip one control gene; move some real ones towards a limit, by less as `progress` nears 1."""
    (size, controls), real = population.control.shape, population.real
    control_mutates, real_mutates = (random.random((2, size)) < rate)[:, :, None]
    flips = control_mutates & (np.arange(controls) == random.integers(controls, size=(size, 1)))
    moves = real_mutates & (random.random(real.shape) < MUTATED_SHARE)
    reach = 1 - random.random(real.shape) ** ((1 - progress) ** NARROWING)
    limit = random.choice([-GENE_LIMIT, GENE_LIMIT], real.shape)
    return Population(_with_one_on(random, population.control ^ flips), real + moves * reach * (limit - real))


def _adaptive_offspring(random: Generator, population: Population, fitness: Floats, progress: float) -> Population:
    parents, fittest = tournaments(random, fitness), fitness.argmin()
    own = fitness[parents]
    better = np.minimum(own, own[mates(len(own))])
    children = crossed(random, population[parents], adaptive_rate(better, fitness, ADAPTIVE_CROSSOVER))
    # Copies of the fittest have an adaptive rate of nil: with no least rate they take over and end the search.
    rate = np.maximum(adaptive_rate(own, fitness, ADAPTIVE_MUTATION), FIXED_MUTATION)
    children = mutated(random, children, rate, progress)
    children.control[0], children.real[0] = population.control[fittest], population.real[fittest]
    return children


def _plain_offspring(random: Generator, population: Population, fitness: Floats, progress: float) -> Population:
    children = crossed(random, population[roulette(random, fitness)], FIXED_CROSSOVER)
    return Population(children.control, mutated(random, children, FIXED_MUTATION, progress).real)


def _with_one_on(random: Generator, control: Bools) -> Bools:
    size, controls = control.shape
    spare = np.arange(controls) == random.integers(controls, size=(size, 1))
    return np.where(control.any(1, keepdims=True), control, spare)

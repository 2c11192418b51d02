"""Masked self-play PPO as one compiled JAX program, with Optax.

    python examples/train_jax.py
    python examples/train_jax.py --options '{"players": 3, "board": "hexagon:3"}' --seeds 4
    python examples/train_jax.py --game house_of_doors --options '{}' --discount 0.98
    python examples/train_jax.py --task trio --seeds 5

One network plays every seat, for any number of players, whether or not their turns alternate. Several seeds train side
by side under `vmap`. The games are shared between all devices, which exchange nothing but gradients.

The same program ends with a match against a baseline. Each network is then saved, for the arena and the page.
"""

import argparse
import dataclasses
import functools
import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import quarterturn as qt
from quarterturn import training

try:
    import jax
    import jax.numpy as jnp
    import optax

    from quarterturn.adapters import jax as qj
except ModuleNotFoundError as error:
    raise SystemExit(f'{error}; in the quarterturn checkout, run: pip install ".[flax]"') from None


GAMES = 1000  # of each match
OPENING = 2  # random actions for each seat, so that the games against the baseline differ


def setting(default: Any, meaning: str) -> Any:
    return dataclasses.field(default=default, metadata={"help": meaning})


@dataclasses.dataclass(frozen=True)
class Settings:
    game: str = setting("turning_points", "what to play")
    options: str = setting('{"board": "4x4"}', "the game's, as JSON")
    task: str = setting("", "of the benchmark, in place of a game; each seed then gets a folder with its figures")
    out: str = setting("", "a new folder for the weights, or else one in runs/ that is named after the time")
    against: str = setting("baseline", "the opponent in the program: a baseline or an .npz file")
    seed: int = setting(0, "of the first network")
    seeds: int = setting(1, "how many networks to train at once")
    steps: int = setting(5_000_000, "actions in all, for each network; by default a task has its own")
    games: int = setting(256, "played at once by each network")
    horizon: int = setting(16, "actions in each game between updates")
    width: int = setting(128, "of the dense layers")
    blocks: int = setting(1, "residual blocks of two layers")
    epochs: int = setting(2, "passes over each rollout")
    minibatches: int = setting(8, "in each pass")
    learning_rate: float = setting(2e-3, "at first; it falls to zero")
    discount: float = setting(1.0, "for each action")
    trace: float = setting(0.8, "the lambda of generalised advantage estimation")
    clip: float = setting(0.2, "how far an update may move a probability")
    entropy: float = setting(0.15, "the bonus at first; it falls to zero")
    value_weight: float = setting(0.5, "in the loss")

    def __post_init__(self) -> None:
        for name in "seeds", "steps", "games", "horizon", "width", "blocks", "epochs", "minibatches":
            if getattr(self, name) < 1:
                raise ValueError(f"--{name} must be at least 1")
        if not 0 <= self.seed <= 2**31 - self.seeds:
            raise ValueError("the seeds must be from 0 to 2**31 - 1")
        if self.games % (parts := self.minibatches * jax.device_count()):
            raise ValueError(f"--games must be a multiple of {parts}, which is --minibatches times the devices")

    @property
    def updates(self) -> int:
        return -(-self.steps // (self.games * self.horizon))


Rival = tuple[Any, Callable[..., tuple[jax.Array, jax.Array]]]  # what `qj.network` gives


class Rollout(NamedTuple):
    """Each is steps x games x ... The last two have a column for each seat, by its number."""

    observations: jax.Array
    masks: jax.Array
    actions: jax.Array
    log_probabilities: jax.Array
    movers: jax.Array
    ended: jax.Array
    values: jax.Array
    rewards: jax.Array


def from_mover(by_seat: jax.Array, movers: jax.Array) -> jax.Array:
    """Turn the last axis so that the mover comes first. With -movers it turns back."""
    players = by_seat.shape[-1]
    return jnp.take_along_axis(by_seat, (movers[..., None] + jnp.arange(players)) % players, axis=-1)


def of_actions(log_policy: jax.Array, actions: jax.Array) -> jax.Array:
    return jnp.take_along_axis(log_policy, actions[:, None], axis=1)[:, 0]


def log_policy_of(logits: jax.Array, masks: jax.Array) -> jax.Array:
    return jax.nn.log_softmax(jnp.where(masks, logits, -1e9))  # not -inf, as 0 times that is no number


class Trainer:
    """What one device does for one seed."""

    def __init__(self, env: qj.Env, settings: Settings, rival: Rival | None = None) -> None:
        self.env, self.settings, self.rival = env, settings, rival
        self.network = functools.partial(
            qj.network, env.game, channels=settings.width, blocks=settings.blocks, dense=True
        )
        _, self.apply = self.network(key=jax.random.key(0))
        self.games = settings.games // jax.device_count()
        rate = optax.linear_schedule(
            settings.learning_rate, 0, settings.updates * settings.epochs * settings.minibatches
        )
        self.optimizer = optax.chain(optax.clip_by_global_norm(1.0), optax.adam(rate))

    def new_games(self, key: jax.Array) -> qj.State:
        return jax.vmap(self.env.init)(jax.random.split(key, self.games))

    def evaluate(self, weights: Any, states: qj.State) -> tuple[jax.Array, jax.Array]:
        logits, values = self.apply(weights, states.observation)
        return log_policy_of(logits, states.legal_action_mask), from_mover(values, -states.current_player)

    def play(self, weights: Any, states: qj.State, key: jax.Array) -> tuple[qj.State, Rollout]:
        """One action in every game. A game that ends starts again."""
        for_actions, for_starts = jax.random.split(key)
        log_policy, values = self.evaluate(weights, states)
        actions = jax.random.categorical(for_actions, log_policy)
        after = jax.vmap(self.env.step)(states, actions)

        def with_estimates() -> jax.Array:  # a truncated game is not over, so it is still worth its estimate
            return after.rewards + self.settings.discount * after.truncated[:, None] * self.evaluate(weights, after)[1]

        rewards = jax.lax.cond(after.truncated.any(), with_estimates, lambda: after.rewards)
        ended, seen = after.terminated | after.truncated, (states.observation, states.legal_action_mask)
        row = Rollout(*seen, actions, of_actions(log_policy, actions), states.current_player, ended, values, rewards)
        return jax.tree.map(functools.partial(jax.vmap(jnp.where), ended), self.new_games(for_starts), after), row

    def lambda_returns(self, rollout: Rollout, afterwards: jax.Array) -> jax.Array:
        """A seat collects every reward, whoever moved."""

        def back(future: jax.Array, row: Rollout) -> tuple[jax.Array, jax.Array]:
            returns = row.rewards + self.settings.discount * jnp.where(row.ended[:, None], 0, future)
            return row.values + self.settings.trace * (returns - row.values), returns

        return jax.lax.scan(back, afterwards, rollout, reverse=True)[1]

    def loss(self, weights: Any, rows: Rollout, returns: jax.Array, bonus: jax.Array) -> jax.Array:
        logits, values = self.apply(weights, rows.observations)
        log_policy = log_policy_of(logits, rows.masks)
        advantages = from_mover(returns - rows.values, rows.movers)[:, 0]
        advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-6)
        ratio = jnp.exp(of_actions(log_policy, rows.actions) - rows.log_probabilities)
        clipped = ratio.clip(1 - self.settings.clip, 1 + self.settings.clip)
        policy_loss = -jnp.minimum(ratio * advantages, clipped * advantages).mean()
        value_loss = jnp.square(from_mover(returns, rows.movers) - values).mean()
        entropy = -(jnp.exp(log_policy) * log_policy).sum(axis=1).mean()
        return policy_loss + self.settings.value_weight * value_loss - bonus * entropy

    def update(self, carry: tuple[Any, Any, qj.State], plan: tuple[jax.Array, jax.Array]) -> tuple[Any, Any]:
        """Collect a rollout, and learn from it. On a task it also gives the weights, which are measured afterwards."""
        (weights, moments, states), (key, bonus), settings = carry, plan, self.settings
        keys = jax.random.split(key, settings.horizon)
        states, rollout = jax.lax.scan(functools.partial(self.play, weights), states, keys)
        returns = self.lambda_returns(rollout, self.evaluate(weights, states)[1])

        def by_minibatch(column: jax.Array) -> jax.Array:  # the games are independent, so they need no shuffle
            return column.swapaxes(0, 1).reshape(settings.minibatches, -1, *column.shape[2:])

        def descend(learner: tuple[Any, Any], minibatch: tuple[Rollout, jax.Array]) -> tuple[Any, None]:
            weights, moments = learner
            gradients = jax.grad(self.loss)(weights, *minibatch, bonus)
            gradients = jax.lax.pmean(gradients, "devices")  # type: ignore[no-untyped-call]
            changes, moments = self.optimizer.update(gradients, moments)
            return (optax.apply_updates(weights, changes), moments), None

        minibatches = jax.tree.map(by_minibatch, (rollout, returns))
        learner = jax.lax.fori_loop(
            0, settings.epochs, lambda _, learner: jax.lax.scan(descend, learner, minibatches)[0], (weights, moments)
        )
        return (*learner, states), learner[0] if settings.task else None

    def match(self, weights: Any, key: jax.Array) -> jax.Array:
        """The share of each win. The network plays each team in turn, and the rival plays the others."""
        assert self.rival
        game, (theirs, rival) = self.env.game, self.rival
        games = jnp.arange(-(-GAMES // jax.device_count()))
        ours = (games + len(games) * jax.lax.axis_index("devices")) % len(game.teams)
        is_ours = jnp.array([[seat in team for seat in range(game.players)] for team in game.teams])[ours]

        def play(carry: tuple[qj.State, jax.Array, jax.Array]) -> tuple[qj.State, jax.Array, jax.Array]:
            states, returns, step = carry
            logits = jnp.where(
                is_ours[games, states.current_player, None],
                self.apply(weights, states.observation)[0],
                rival(theirs, states.observation)[0],
            )
            noise = jax.random.uniform(jax.random.fold_in(for_openings, step), logits.shape)
            liked = jnp.where(step < OPENING * game.players, noise, logits)
            states = jax.vmap(self.env.step)(states, jnp.where(states.legal_action_mask, liked, -jnp.inf).argmax(1))
            return states, returns + states.rewards, step + 1

        for_starts, for_openings = jax.random.split(key)
        first = jax.vmap(self.env.init)(jax.random.split(for_starts, len(games)))
        _, returns, _ = jax.lax.while_loop(
            lambda carry: ~(carry[0].terminated | carry[0].truncated).all(), play, (first, first.rewards, jnp.int32(0))
        )
        by_team = returns[:, np.array([team[0] for team in game.teams])]
        won = by_team > by_team.max(axis=1, keepdims=True) - 1e-4  # margins add up with rounding errors
        return won[games, ours] / won.sum(axis=1)

    def run(self, seed: jax.Array) -> tuple[Any, jax.Array | None, Any]:
        """All devices begin with the same weights, and play games of their own."""
        for_weights, key = jax.random.split(jax.random.key(seed))
        for_starts, for_match, key = jax.random.split(jax.random.fold_in(key, jax.lax.axis_index("devices")), 3)
        states, updates = self.new_games(for_starts), self.settings.updates
        weights, _ = self.network(key=for_weights)
        plans = jax.random.split(key, updates), jnp.linspace(self.settings.entropy, 0, updates)
        (weights, _, _), course = jax.lax.scan(self.update, (weights, self.optimizer.init(weights), states), plans)
        return weights, self.match(weights, for_match) if self.rival else None, course


def train(game: qt.Game, settings: Settings, rival: Rival | None = None) -> list[tuple[Any, Any, Any]]:
    """For each seed: the weights, their share of each win against the rival, and on a task those after each update."""
    starts = qt.task(settings.task).starts if settings.task else None
    run = jax.vmap(Trainer(qj.make(game, starts=starts), settings, rival).run)
    # With `shard_map`, a device's loops wait only for its own games.
    mesh = jax.make_mesh((jax.device_count(),), ("devices",))
    shared, by_game = jax.P(), jax.P(None, "devices")  # type: ignore[no-untyped-call]
    program = jax.jit(
        jax.shard_map(run, mesh=mesh, in_specs=shared, out_specs=(shared, by_game, shared), check_vma=False)
    )
    results = jax.device_get(program(settings.seed + np.arange(settings.seeds)))
    return [jax.tree.map(lambda leaf, index=index: leaf[index], results) for index in range(settings.seeds)]


def train_on_task(task: Any, settings: Settings, out: Path) -> None:
    """The program cannot stop to be measured, so the log gets its weights afterwards."""
    unused = "game", "options", "out", "against", "seed", "seeds", "steps"
    own = {name: value for name, value in vars(settings).items() if name not in unused}
    paths = {seed: out / f"seed-{seed}/weights.npz" for seed in range(settings.seed, settings.seed + settings.seeds)}
    logs = [training.Log(task, path.parent, algorithm="jax", seed=seed, settings=own) for seed, path in paths.items()]
    for log, path, (_, _, course) in zip(logs, paths.values(), train(task.game, settings), strict=True):
        for update in np.ceil(np.linspace(0, settings.updates, 11)).clip(1).astype(int):
            qt.save_weights(path, task.game, {name: each[update - 1] for name, each in course.items()})
            log.add(update * settings.games * settings.horizon, path)


def score_of(shares: Any) -> str:
    """With Wilson's 95% interval."""
    score, extra = shares.mean(), 1.96**2 / len(shares)
    middle, reach = score + extra / 2, np.sqrt(extra * score * (1 - score) + extra**2 / 4)
    low, high = (middle - reach) / (1 + extra), (middle + reach) / (1 + extra)
    return f"{score:.3f} ({low:.3f} to {high:.3f}) in {len(shares):,} games"


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for field in dataclasses.fields(Settings):
        flag, meaning = f"--{field.name.replace('_', '-')}", f"{field.metadata['help']} (default: {field.default})"
        parser.add_argument(flag, type=type(field.default), default=field.default, help=meaning)
    try:
        settings = Settings(**vars(parser.parse_args(arguments)))
        game = qt.game(settings.game, **json.loads(settings.options))
        if settings.task:
            if (settings.game, settings.options) != (Settings.game, Settings.options):
                parser.error("a --task has its own game")
            parser.set_defaults(steps=(task := qt.task(settings.task)).steps)
            game, settings = task.game, Settings(**vars(parser.parse_args(arguments)))
    except (json.JSONDecodeError, TypeError) as error:
        parser.error(f"--options must be a JSON object of the game's options: {error}")
    except ValueError as error:
        parser.error(str(error))

    try:
        rival = None if settings.task else qj.network(game, settings.against)
    except qt.QuarterturnError as error:
        if settings.against != Settings.against:
            parser.error(str(error))
        print(f"There will be no match against a baseline: {error}")
        rival = None
    out = Path(settings.out or time.strftime("runs/jax-%Y%m%d-%H%M%S"))
    try:
        out.mkdir(parents=True)
    except OSError as error:
        parser.error(f"--out must be a new folder: {error}")

    steps, began = settings.updates * settings.games * settings.horizon, time.perf_counter()
    print(
        f"Training on {steps:,} actions of {game}, on {jax.device_count()} x {jax.devices()[0].device_kind}", flush=True
    )
    if settings.task:
        train_on_task(task, settings, out)
        return
    trained = train(game, settings, rival)
    print(f"That took {time.perf_counter() - began:.0f} s, with compiling.")
    for seed, (weights, _, _) in enumerate(trained, settings.seed):
        qt.save_weights(out / f"seed-{seed}.npz", game, weights)
    for seed, (_, shares, _) in enumerate(trained, settings.seed):
        print(f"\nSeed {seed} is saved as {(path := out / f'seed-{seed}.npz')}")
        if rival:
            print(f"Against {settings.against}, in JAX: {score_of(shares)}")
        for name in "random", "greedy":
            print(qt.match(game, [path, *[name] * (len(game.teams) - 1)], games=GAMES, seed=seed))


if __name__ == "__main__":
    main()

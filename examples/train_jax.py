"""Masked self-play PPO as one compiled JAX program, with Flax and Optax.

    python examples/train_jax.py
    python examples/train_jax.py --options '{"players": 3, "board": "hexagon:3"}' --seeds 4
    python examples/train_jax.py --game house_of_doors --options '{}' --discount 0.98

One network plays every seat, for any number of players, whether or not their turns alternate. Several seeds train side
by side under `vmap`. The games are shared between all devices, which exchange nothing but gradients.
"""

import argparse
import dataclasses
import functools
import json
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import quarterturn as qt

try:
    import flax.linen as nn
    import jax
    import jax.numpy as jnp
    import optax

    from quarterturn.adapters import jax as qj
except ModuleNotFoundError as error:
    raise SystemExit(f'{error}; in the quarterturn checkout, run: pip install ".[flax]"') from None


def setting(default: Any, meaning: str) -> Any:
    return dataclasses.field(default=default, metadata={"help": meaning})


@dataclasses.dataclass(frozen=True)
class Settings:
    game: str = setting("turning_points", "what to play")
    options: str = setting('{"board": "4x4"}', "the game's, as JSON")
    seed: int = setting(0, "of the first network")
    seeds: int = setting(1, "how many networks to train at once")
    steps: int = setting(5_000_000, "actions in all, for each network")
    games: int = setting(256, "played at once by each network")
    horizon: int = setting(16, "actions in each game between updates")
    width: int = setting(128, "of the two hidden layers")
    epochs: int = setting(2, "passes over each rollout")
    minibatches: int = setting(8, "in each pass")
    learning_rate: float = setting(2e-3, "at first; it falls to zero")
    discount: float = setting(1.0, "for each action")
    trace: float = setting(0.8, "the lambda of generalised advantage estimation")
    clip: float = setting(0.2, "how far an update may move a probability")
    entropy: float = setting(0.1, "the bonus at first; it falls to zero")
    value_weight: float = setting(0.5, "in the loss")

    def __post_init__(self) -> None:
        for name in "seeds", "steps", "games", "horizon", "width", "epochs", "minibatches":
            if getattr(self, name) < 1:
                raise ValueError(f"--{name} must be at least 1")
        if not 0 <= self.seed <= 2**31 - self.seeds:
            raise ValueError("the seeds must be from 0 to 2**31 - 1")
        if self.games % (parts := self.minibatches * jax.device_count()):
            raise ValueError(f"--games must be a multiple of {parts}, which is --minibatches times the devices")

    @property
    def updates(self) -> int:
        return -(-self.steps // (self.games * self.horizon))


class Network(nn.Module):
    """Observations to the logarithm of a policy, and to what is still to come for the mover and each seat after it."""

    players: int
    width: int

    @nn.compact
    def __call__(self, observations: jax.Array, masks: jax.Array) -> tuple[jax.Array, jax.Array]:
        features = observations.reshape(len(observations), -1).astype(jnp.float32)
        for _ in range(2):
            features = nn.relu(nn.Dense(self.width)(features))
        logits = nn.Dense(masks.shape[-1], kernel_init=nn.initializers.zeros)(features)  # it starts as a random player
        # Not -inf, as 0 times that is no number.
        return nn.log_softmax(jnp.where(masks, logits, -1e9)), nn.Dense(self.players)(features)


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


class Trainer:
    """What one device does for one seed."""

    def __init__(self, env: qj.Env, settings: Settings) -> None:
        self.env, self.settings, self.network = env, settings, Network(env.num_players, settings.width)
        self.apply: Callable[..., tuple[jax.Array, jax.Array]] = self.network.apply  # type: ignore[assignment]
        self.games = settings.games // jax.device_count()
        rate = optax.linear_schedule(
            settings.learning_rate, 0, settings.updates * settings.epochs * settings.minibatches
        )
        self.optimizer = optax.chain(optax.clip_by_global_norm(1.0), optax.adam(rate))

    def new_games(self, key: jax.Array) -> qj.State:
        return jax.vmap(self.env.init)(jax.random.split(key, self.games))

    def evaluate(self, weights: Any, states: qj.State) -> tuple[jax.Array, jax.Array]:
        log_policy, values = self.apply(weights, states.observation, states.legal_action_mask)
        return log_policy, from_mover(values, -states.current_player)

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
        log_policy, values = self.apply(weights, rows.observations, rows.masks)
        advantages = from_mover(returns - rows.values, rows.movers)[:, 0]
        advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-6)
        ratio = jnp.exp(of_actions(log_policy, rows.actions) - rows.log_probabilities)
        clipped = ratio.clip(1 - self.settings.clip, 1 + self.settings.clip)
        policy_loss = -jnp.minimum(ratio * advantages, clipped * advantages).mean()
        value_loss = jnp.square(from_mover(returns, rows.movers) - values).mean()
        entropy = -(jnp.exp(log_policy) * log_policy).sum(axis=1).mean()
        return policy_loss + self.settings.value_weight * value_loss - bonus * entropy

    def update(self, carry: tuple[Any, Any, qj.State], plan: tuple[jax.Array, jax.Array]) -> tuple[Any, None]:
        """Collect a rollout, and learn from it."""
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
        return (*learner, states), None

    def run(self, seed: jax.Array) -> Any:
        """The trained weights. All devices begin with the same ones, and play games of their own."""
        for_weights, key = jax.random.split(jax.random.key(seed))
        for_starts, key = jax.random.split(jax.random.fold_in(key, jax.lax.axis_index("devices")))
        states, updates = self.new_games(for_starts), self.settings.updates
        weights = self.network.init(for_weights, states.observation, states.legal_action_mask)
        plans = jax.random.split(key, updates), jnp.linspace(self.settings.entropy, 0, updates)
        return jax.lax.scan(self.update, (weights, self.optimizer.init(weights), states), plans)[0][0]


def train(game: qt.Game, settings: Settings) -> list[Any]:
    """The weights for each seed."""
    run = jax.vmap(Trainer(qj.make(game), settings).run)
    # With `shard_map`, a device's loops wait only for its own games.
    mesh, shared = jax.make_mesh((jax.device_count(),), ("devices",)), jax.P()  # type: ignore[no-untyped-call]
    program = jax.jit(jax.shard_map(run, mesh=mesh, in_specs=shared, out_specs=shared, check_vma=False))
    weights = jax.device_get(program(settings.seed + np.arange(settings.seeds)))
    return [jax.tree.map(lambda leaf, index=index: leaf[index], weights) for index in range(settings.seeds)]


def as_agent(game: qt.Game, settings: Settings, weights: Any) -> qt.Agent:
    apply = jax.jit(Network(game.players, settings.width).apply)

    def ppo(observations: Any, masks: Any) -> Any:
        # JAX compiles anew for each number of rows, so they are padded to a power of two.
        rows = np.arange(1 << (len(masks) - 1).bit_length()) % len(masks)
        return np.argmax(np.asarray(apply(weights, observations[rows], masks[rows])[0]), axis=1)[: len(masks)]

    return qt.agent(ppo)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for field in dataclasses.fields(Settings):
        flag, meaning = f"--{field.name.replace('_', '-')}", f"{field.metadata['help']} (default: {field.default})"
        parser.add_argument(flag, type=type(field.default), default=field.default, help=meaning)
    try:
        settings = Settings(**vars(parser.parse_args(arguments)))
        game = qt.game(settings.game, **json.loads(settings.options))
    except (json.JSONDecodeError, TypeError) as error:
        parser.error(f"--options must be a JSON object of the game's options: {error}")
    except ValueError as error:
        parser.error(str(error))

    steps, began = settings.updates * settings.games * settings.horizon, time.perf_counter()
    print(
        f"Training on {steps:,} actions of {game}, on {jax.device_count()} x {jax.devices()[0].device_kind}", flush=True
    )
    trained = train(game, settings)
    print(f"That took {time.perf_counter() - began:.0f} s, with compiling.")
    for seed, weights in enumerate(trained, settings.seed):
        agent = as_agent(game, settings, weights)
        for rival in "random", "greedy":
            result = qt.match(game, [agent, *[rival] * (len(game.teams) - 1)], games=1000, seed=seed)
            print(f"\nSeed {seed} against {rival}\n{result}")


if __name__ == "__main__":
    main()

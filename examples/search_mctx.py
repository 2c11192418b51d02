"""Search with mctx, by random playouts, against random opponents, and print its share of the wins."""

import argparse
import functools
from typing import Any

import quarterturn as qt

try:
    import jax
    import jax.numpy as jnp
    import mctx

    from quarterturn.adapters import jax as qj
except ModuleNotFoundError as error:
    raise SystemExit(f'{error}; in the quarterturn checkout, run: pip install ".[jax]"') from None

PLAYOUT = 16  # actions at most


def random_actions(key: jax.Array, states: qj.State) -> jax.Array:
    return jax.random.categorical(key, jnp.log(states.legal_action_mask))


def search(env: qj.Env, key: jax.Array, roots: qj.State, simulations: int) -> Any:
    """An action for each root. mctx knows one value, so the search takes all its rivals for one opponent."""
    games, seats = jnp.arange(len(roots.rewards)), roots.current_player
    team_of = jnp.array([next(team[0] for team in env.game.teams if seat in team) for seat in range(env.num_players)])

    def sign(states: qj.State) -> jax.Array:  # turns need not alternate
        return jnp.where(team_of[states.current_player] == team_of[seats], 1.0, -1.0)

    def evaluate(key: jax.Array, states: qj.State) -> dict[str, jax.Array]:  # your network goes here
        def play(states: qj.State, key: jax.Array) -> tuple[qj.State, jax.Array]:
            states = jax.vmap(env.step)(states, random_actions(key, states))
            return states, states.rewards[games, seats]

        returns = jax.lax.scan(play, states, jax.random.split(key, PLAYOUT))[1].sum(axis=0)
        return {"prior_logits": jnp.where(states.legal_action_mask, 0.0, -1e9), "value": sign(states) * returns}

    def expand(_: None, key: jax.Array, actions: jax.Array, before: qj.State) -> tuple[Any, qj.State]:
        after = jax.vmap(env.step)(before, actions)
        reward = sign(before) * after.rewards[games, seats]
        discount = jnp.where(after.terminated | after.truncated, 0.0, sign(before) * sign(after))
        return mctx.RecurrentFnOutput(reward=reward, discount=discount, **evaluate(key, after)), after

    root_key, key = jax.random.split(key)
    root = mctx.RootFnOutput(embedding=roots, **evaluate(root_key, roots))
    invalid = ~roots.legal_action_mask  # mctx marks the actions that are not legal
    return mctx.gumbel_muzero_policy(None, key, root, expand, simulations, invalid).action


def play(game: qt.Game, games: int, simulations: int, seed: int = 0) -> float:
    """The share of the wins that the search takes, sitting in each seat in turn."""
    env, seats = qj.make(game), jnp.arange(games) % game.players
    choose = jax.jit(functools.partial(search, env, simulations=simulations))
    step = jax.jit(jax.vmap(env.step))
    key, starts = jax.random.split(jax.random.key(seed))
    states = jax.vmap(env.init)(jax.random.split(starts, games))
    while not (states.terminated | states.truncated).all():
        key, ours, theirs = jax.random.split(key, 3)
        is_ours = states.current_player == seats
        states = step(states, jnp.where(is_ours, choose(ours, states), random_actions(theirs, states)))
    states = jax.device_get(states)
    ends = (env.position(jax.tree.map(lambda leaf, row=row: leaf[row], states)) for row in range(games))
    # A game that was cut off has no winners, and is a draw.
    tops = ([team for team in game.teams if team[0] in end.winners] or game.teams for end in ends)
    return (
        sum(1 / len(top) for seat, top in zip(seats.tolist(), tops, strict=True) for team in top if seat in team)
        / games
    )


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("game", nargs="?", default="turning_points", choices=qt.game_names(), help="what to play")
    parser.add_argument("--players", type=int, default=2, help="of Turning Points")
    parser.add_argument("--board", default="4x4", help="of Turning Points")
    parser.add_argument("--games", type=int, default=120, help="how many to play at once")
    parser.add_argument("--simulations", type=int, default=32, help="for each action")
    parser.add_argument("--seed", type=int, default=0, help="fixes the whole run")
    given = parser.parse_args(arguments)
    options = {"players": given.players, "board": given.board} if given.game == "turning_points" else {}
    try:
        game = qt.game(given.game, **options)
    except qt.QuarterturnError as error:
        parser.error(str(error))
    if min(given.games, given.simulations) < 1 or not 0 <= given.seed < 2**31:
        parser.error("--games and --simulations must be at least 1, and --seed from 0 to 2**31 - 1")
    print(f"mctx: {play(game, given.games, given.simulations, given.seed):.3f} in {given.games:,} games against random")


if __name__ == "__main__":
    main()

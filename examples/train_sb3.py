"""Train sb3-contrib's MaskablePPO against a random opponent, and print its score."""

import argparse
from collections.abc import Callable
from typing import Any

from rich.console import Console
from rich.progress import Progress

import quarterturn as qt

try:
    import torch
    from sb3_contrib import MaskablePPO

    from quarterturn.adapters.sb3 import LearnerVecEnv
except ModuleNotFoundError as error:
    raise SystemExit(f'{error}; in the quarterturn checkout, run: pip install ".[sb3]"') from None


def train(game: qt.Game, steps: int, seed: int = 0) -> Callable[[Any, Any], Any]:
    """Return a policy, as `qt.match` and `opponent=` take it."""
    # The environment answers "action_masks" itself, so it needs no wrapper. An illegal action would be a bug.
    envs = LearnerVecEnv(game, 128, opponent="random", flat=True, illegal="raise")
    model = MaskablePPO(
        "MlpPolicy",
        envs,
        n_steps=16,
        batch_size=256,
        n_epochs=3,
        learning_rate=1e-3,
        gae_lambda=0.8,
        policy_kwargs={"net_arch": [128, 128], "activation_fn": torch.nn.ReLU},
        seed=seed,
        device="cpu",
    )

    with Progress(console=Console(stderr=True)) as progress:
        task = progress.add_task("training", total=steps)

        def show_progress(*_: object) -> bool:
            progress.update(task, completed=model.num_timesteps)
            return True  # go on

        model.learn(steps, callback=show_progress)

    def maskable_ppo(observations: Any, masks: Any) -> Any:
        return model.predict(observations.reshape(len(masks), -1), action_masks=masks, deterministic=True)[0]

    return maskable_ppo


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("game", nargs="?", default="turning_points", choices=qt.game_names(), help="what to learn")
    parser.add_argument("--board", default="4x4", help="the board of Turning Points")
    parser.add_argument("--steps", type=int, default=300_000, help="how many of the learner's actions to train on")
    parser.add_argument("--seed", type=int, default=0, help="fixes the whole run")
    given = parser.parse_args(arguments)
    try:
        game = qt.game(given.game, board=given.board) if given.game == "turning_points" else qt.game(given.game)
    except qt.QuarterturnError as error:
        parser.error(str(error))
    if given.steps < 0 or not 0 <= given.seed < 2**31:
        parser.error("--steps must be at least 0, and --seed from 0 to 2**31 - 1")
    torch.set_num_threads(1)  # the network is too small to gain from more
    learner = train(game, given.steps, given.seed)
    print(qt.match(game, [learner, *["random"] * (game.players - 1)], games=1000, seed=given.seed, dtype="float32"))


if __name__ == "__main__":
    main()

"""Train sb3-contrib's MaskablePPO against a random opponent or by self-play, and print its scores."""

import argparse
import copy
from collections.abc import Callable
from typing import Any

from rich.console import Console
from rich.progress import track

import quarterturn as qt
from quarterturn import training

try:
    import torch
    from sb3_contrib import MaskablePPO
    from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
    from torch import nn

    from quarterturn.adapters.sb3 import LearnerVecEnv
except ModuleNotFoundError as error:
    raise SystemExit(f'{error}; in the quarterturn checkout, run: pip install ".[sb3]"') from None

STEPS, SELF_PLAY_STEPS = 100_000, 150_000
ENVS = 128
SNAPSHOT_EVERY = 4  # rounds of collecting and learning
POOL = 4  # how many of the latest snapshots are opponents


class Cells(nn.Module):
    """A few numbers for each cell, in the order of the action ids."""

    def __init__(self, game: qt.Game, channels: int = 32) -> None:
        super().__init__()
        self.shape = height, width, planes = game.observation_shape
        self.layers = nn.Sequential(
            nn.Conv2d(planes, channels, 3, padding=1), nn.ReLU(), nn.Conv2d(channels, channels, 3, padding=1), nn.ReLU()
        )
        self.layers.append(nn.Conv2d(channels, game.num_actions // (height * width), 1))

    def forward(self, boards: torch.Tensor) -> Any:
        return self.layers(boards.reshape(-1, *self.shape).permute(0, 3, 1, 2)).permute(0, 2, 3, 1).flatten(1)


class CellPolicy(MaskableActorCriticPolicy):
    """SB3's own critic, with a convolutional actor, which learns from far fewer games than a dense one."""

    def __init__(self, *arguments: Any, game: qt.Game, **settings: Any) -> None:
        settings |= {"net_arch": {"pi": [], "vf": [128]}, "activation_fn": nn.ReLU}
        super().__init__(*arguments, **settings)
        self.action_net = Cells(game)
        self.optimizer.add_param_group({"params": self.action_net.parameters()})


def snapshot(model: MaskablePPO, answers: list[int]) -> Callable[[Any, Any], Any]:
    """The model as it is now, sampling its actions. It notes how many in `answers`."""
    actor = copy.deepcopy(model.policy.action_net)

    @torch.no_grad()
    def earlier_self(observations: Any, masks: Any) -> Any:
        answers.append(len(masks))
        logits = actor(torch.as_tensor(observations).float())
        return logits.masked_fill(torch.as_tensor(masks == 0), -torch.inf).softmax(1).multinomial(1)[:, 0].numpy()

    return earlier_self


def train(
    game: qt.Game,
    steps: int,
    seed: int = 0,
    self_play: bool = False,
    starts: qt.States | None = None,
    log: training.Log | None = None,
) -> Callable[[Any, Any], Any]:
    """Return a policy, as `qt.match` and `opponent=` take it."""
    # The learner draws its seat anew for each game, so one model learns them all. An illegal action would be a bug.
    envs = LearnerVecEnv(game, ENVS, opponent="random", starts=starts, flat=True, illegal="raise")
    model = MaskablePPO(
        CellPolicy,
        envs,
        n_steps=16,
        batch_size=256,
        n_epochs=3,
        learning_rate=2e-3,
        gae_lambda=0.8,
        ent_coef=0.02,
        policy_kwargs={"game": game},
        seed=seed,
        device="cpu",
    )
    pool: list[Callable[[Any, Any], Any]] = []
    answers: list[int] = []

    def maskable_ppo(observations: Any, masks: Any) -> Any:
        return model.predict(observations.reshape(len(masks), -1), action_masks=masks, deterministic=True)[0]

    size = model.n_steps * ENVS
    for done in track(range(0, steps, size), "training", console=Console(stderr=True)):
        if self_play and done // size % SNAPSHOT_EVERY == 0:
            pool = [*pool, snapshot(model, answers)][-POOL:]
            envs.set_opponent(pool)
        model.learn(size, reset_num_timesteps=False)
        if log:  # a task counts the actions of all seats
            log.add(played := model.num_timesteps + sum(answers), maskable_ppo)
            if played >= steps:
                break
    return maskable_ppo


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", nargs="?", default="turning_points", choices=qt.game_names(), help="what to learn")
    parser.add_argument("--players", type=int, default=2, help="of Turning Points (default: 2)")
    parser.add_argument("--board", help="of Turning Points (default: 4x4, or hexagon:3 for 3, 5 or 6 players)")
    parser.add_argument("--self-play", action="store_true", help="train every seat, and never meet `random`")
    parser.add_argument("--steps", type=int, help="how many actions to train on")
    parser.add_argument("--seed", type=int, default=0, help="fixes the whole run (default: 0)")
    parser.add_argument("--task", choices=qt.task_names(), help="train on it in place of a game, and log to runs/")
    given = parser.parse_args(arguments)
    board = given.board or ("4x4" if given.players in (2, 4) else "hexagon:3")
    options = {"players": given.players, "board": board} if given.game == "turning_points" else {}
    try:
        game = qt.game(given.game, **options)
    except qt.QuarterturnError as error:
        parser.error(str(error))
    steps = (SELF_PLAY_STEPS if given.self_play else STEPS) if given.steps is None else given.steps
    if steps < 0 or not 0 <= given.seed < 2**31 or given.players != game.players:
        parser.error("--steps must be at least 0, --seed from 0 to 2**31 - 1, and --players a number that the game has")
    torch.set_num_threads(1)  # the network is too small to gain from more
    if given.task:
        if given.game != "turning_points" or given.players != 2 or given.board:
            parser.error("a --task has its own game")
        task, out = qt.task(given.task), f"runs/sb3-{given.task}-{given.seed}"
        log = training.Log(task, out, algorithm="sb3", seed=given.seed)
        train(task.game, given.steps or task.steps, given.seed, True, task.starts, log)
        return
    learner = train(game, steps, given.seed, given.self_play)
    for rival in ["random", "greedy"] if given.self_play else ["random"]:
        print(qt.match(game, [learner, *[rival] * (game.players - 1)], games=1000, seed=given.seed, dtype="float32"))


if __name__ == "__main__":
    main()

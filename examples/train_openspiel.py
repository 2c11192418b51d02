"""Train OpenSpiel's PPO against a random opponent, and print its score."""

import argparse
from collections.abc import Callable
from typing import Any

import numpy as np
from rich.console import Console
from rich.progress import track

import quarterturn as qt
from quarterturn import training

try:
    import torch
    from open_spiel.python import rl_environment
    from open_spiel.python.pytorch.ppo import PPO, PPOAgent
    from torch import nn

    from quarterturn.adapters import openspiel
except ModuleNotFoundError as error:
    raise SystemExit(f'{error}; in the quarterturn checkout, run: pip install ".[openspiel]"') from None

ENVS = 64
STEPS = 32  # of each environment, between updates


class Table:
    """OpenSpiel's PPO knows one player. This plays the other seats at random, and shows it only its own turns."""

    def __init__(self, game: Any, random: np.random.Generator) -> None:
        self.env = rl_environment.Environment(game)
        self.env.seed(random.integers(2**32))
        self.random, self.actions = random, 0
        self.reset()

    def reset(self) -> None:
        self.seat, self.owed = self.random.integers(self.env.num_players), 0.0
        self.wait_for_turn(self.env.reset())
        if self.view.last():
            self.reset()

    def step(self, action: int) -> tuple[float, bool]:
        """The reward since the learner's last action, the other seats' moves included, and whether the game ended."""
        self.wait_for_turn(self.play(action))
        reward, self.owed, ended = self.owed, 0.0, self.view.last()
        if ended:
            self.reset()
        return reward, ended

    def play(self, action: int) -> Any:
        now = self.env.step([action])
        self.actions += 1
        self.owed += now.rewards[self.seat]
        return now

    def wait_for_turn(self, now: Any) -> None:
        while not now.last() and now.current_player() != self.seat:
            now = self.play(self.random.choice(now.observations["legal_actions"][now.current_player()]))
        own = {key: [now.observations[key][self.seat]] for key in ("info_state", "legal_actions")}
        self.view = now._replace(observations=own)


class Cells(nn.Module):
    """A few numbers for each cell, in the order of the action ids."""

    def __init__(self, planes: int, outputs: int, channels: int = 32) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv2d(planes, channels, 3, padding=1), nn.ReLU(), nn.Conv2d(channels, channels, 3, padding=1), nn.ReLU()
        )
        self.layers.append(nn.Conv2d(channels, outputs, 1))

    def forward(self, boards: torch.Tensor) -> Any:
        return self.layers(boards.permute(0, 3, 1, 2)).permute(0, 2, 3, 1).flatten(1)


def make_agent(actions: int, shape: tuple[int, int, int], device: str) -> Any:
    """OpenSpiel's own actor and critic, but with a convolutional actor."""
    height, width, planes = shape
    agent = PPOAgent(actions, shape, device)
    agent.actor = Cells(planes, actions // (height * width))
    agent.critic.insert(0, nn.Flatten())
    return agent


def train(game: qt.Game, steps: int, seed: int = 0, log: training.Log | None = None) -> Callable[[Any, Any], Any]:
    """Return a policy, as `qt.match` and `opponent=` take it."""
    np.random.seed(seed)
    torch.manual_seed(seed)
    spiel_game = openspiel.load(game, show_seat=False)  # so that its tensor is what `qt.match` gives the policy
    tables = [Table(spiel_game, random) for random in np.random.default_rng(seed).spawn(ENVS)]
    ppo = PPO(
        game.observation_shape,
        game.num_actions,
        num_players=1,
        num_envs=ENVS,
        steps_per_batch=STEPS,
        num_minibatches=8,
        update_epochs=3,
        learning_rate=2e-3,
        gae_lambda=0.8,
        agent_fn=make_agent,
    )

    @torch.no_grad()
    def openspiel_ppo(observations: Any, masks: Any) -> Any:
        logits = ppo.network.actor(torch.as_tensor(observations).float())
        return logits.masked_fill(torch.as_tensor(masks == 0), -torch.inf).argmax(1).numpy()

    for _ in track(range(0, steps, ENVS * STEPS), "training", console=Console(stderr=True)):
        for _ in range(STEPS):
            choices = ppo.step([table.view for table in tables])
            outcomes = [table.step(choice.action) for table, choice in zip(tables, choices, strict=True)]
            ppo.post_step(*zip(*outcomes, strict=True))
        ppo.learn([table.view for table in tables])
        if log:  # a task counts the actions of all seats
            log.add(played := sum(table.actions for table in tables), openspiel_ppo)
            if played >= steps:
                break
    return openspiel_ppo


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", nargs="?", default="turning_points", choices=qt.game_names(), help="what to learn")
    parser.add_argument("--board", default="4x4", help="the board of Turning Points (default: 4x4)")
    parser.add_argument("--steps", type=int, help="how many of the learner's actions to train on (default: 100,000)")
    parser.add_argument("--seed", type=int, default=0, help="fixes the whole run (default: 0)")
    tasks = [name for name in qt.task_names() if qt.task(name).starts is None]  # OpenSpiel chooses its own starts
    parser.add_argument("--task", choices=tasks, help="train on it in place of a game, and log to runs/")
    given = parser.parse_args(arguments)
    try:
        game = qt.game(given.game, board=given.board) if given.game == "turning_points" else qt.game(given.game)
    except qt.QuarterturnError as error:
        parser.error(str(error))
    steps = 100_000 if given.steps is None else given.steps
    if steps < 0 or not 0 <= given.seed < 2**31:
        parser.error("--steps must be at least 0, and --seed from 0 to 2**31 - 1")
    torch.set_num_threads(1)  # the network is too small to gain from more
    if given.task:
        if given.game != "turning_points" or given.board != "4x4":
            parser.error("a --task has its own game")
        task, out = qt.task(given.task), f"runs/openspiel-{given.task}-{given.seed}"
        log = training.Log(task, out, algorithm="openspiel", seed=given.seed)
        train(task.game, given.steps or task.steps, given.seed, log)
        return
    learner = train(game, steps, given.seed)
    print(qt.match(game, [learner, *["random"] * (game.players - 1)], games=1000, seed=given.seed, dtype="float32"))


if __name__ == "__main__":
    main()

"""Train every seat with BenchMARL, by self-play, and print the scores. Rivals learn by IPPO, and teams by MAPPO."""

import argparse
import math
import tempfile
from dataclasses import dataclass
from typing import Any

import quarterturn as qt
from quarterturn import training

try:
    import torch
    from benchmarl.algorithms import IppoConfig, MappoConfig
    from benchmarl.experiment import Callback, Experiment, ExperimentConfig
    from benchmarl.models import MlpConfig, Model, ModelConfig
    from torch import nn

    from quarterturn.adapters import benchmarl
except ModuleNotFoundError as error:
    raise SystemExit(f'{error}; in the quarterturn checkout, run: pip install ".[benchmarl]"') from None

SELF_PLAY_STEPS = 150_000
ENVS = 128
FRAMES = 32 * ENVS  # in one round of collecting and learning


class Cells(Model):  # type: ignore[misc]
    """Logits for each cell, in the order of the action ids. It learns from far fewer games than a dense network."""

    def __init__(self, channels: int, **settings: Any) -> None:
        super().__init__(**settings)
        height, width, planes = self.input_leaf_spec.shape[-3:]
        self.layers = nn.Sequential(
            nn.Conv2d(planes, channels, 3, padding=1), nn.ReLU(), nn.Conv2d(channels, channels, 3, padding=1), nn.ReLU()
        )
        self.layers.append(nn.Conv2d(channels, self.output_leaf_spec.shape[-1] // (height * width), 1))

    def logits(self, boards: torch.Tensor) -> Any:
        planes = boards.reshape(-1, *boards.shape[-3:]).permute(0, 3, 1, 2)
        return self.layers(planes).permute(0, 2, 3, 1).reshape(*boards.shape[:-3], -1)

    @torch.no_grad()
    def best_actions(self, observations: Any, masks: Any) -> Any:
        logits = self.logits(torch.as_tensor(observations).float())
        return logits.masked_fill(torch.as_tensor(masks == 0), -torch.inf).argmax(1).numpy()

    def _forward(self, frames: Any) -> Any:
        # The last action is to wait. That is never a choice, so any logit will do.
        return frames.set(self.out_key, nn.functional.pad(self.logits(frames[self.in_key]), (0, 1)))


@dataclass
class CellsConfig(ModelConfig):  # type: ignore[misc]
    channels: int = 32

    @staticmethod
    def associated_class() -> type[Cells]:
        return Cells


def make_experiment(game: qt.Game, steps: int, seed: int, folder: str, starts: qt.States | None = None) -> Any:
    config = ExperimentConfig.get_from_yaml()
    config.loggers, config.save_folder, config.evaluation = ["csv"], folder, False  # the default also logs to wandb
    config.max_n_frames, config.lr = FRAMES * max(1, math.ceil(steps / FRAMES)), 2e-3
    config.on_policy_n_envs_per_worker, config.on_policy_collected_frames_per_batch = ENVS, FRAMES
    config.on_policy_n_minibatch_iters, config.on_policy_minibatch_size = 3, 512
    # MAPPO's critic is shared by a group, which suits a team. Without teams, the one group is made of rivals.
    algorithm = (MappoConfig if len(game.teams) < game.players else IppoConfig).get_from_yaml()
    algorithm.entropy_coef, algorithm.lmbda = 0.005, 0.8
    critic = MlpConfig(num_cells=[128], layer_class=nn.Linear, activation_class=nn.ReLU, num_feature_dims=3)
    task = benchmarl.task(game, starts=starts, flat=False, illegal="raise")
    return Experiment(task, algorithm, CellsConfig(), seed, config, critic)


def learner_of(experiment: Any) -> qt.Agent:
    """The seats of a group share a network."""
    policies: dict[int, Any] = {}
    for group, agents in experiment.group_map.items():
        [network] = (module for module in experiment.group_policies[group].modules() if isinstance(module, Cells))
        policies |= {int(agent.removeprefix("player_")): network.best_actions for agent in agents}
    learner = qt.agent(policies)
    learner.name = f"benchmarl_{experiment.algorithm_name}"
    return learner


@dataclass
class Logging(Callback):  # type: ignore[misc]
    experiment: Any
    log: training.Log

    def on_train_end(self, _: Any, group: str) -> None:
        if group == [*self.experiment.train_group_map][-1]:
            self.log.add(self.experiment.total_frames, learner_of(self.experiment))


def train(
    game: qt.Game, steps: int, seed: int = 0, starts: qt.States | None = None, log: training.Log | None = None
) -> qt.Agent:
    """Return an agent, as `qt.match` and `opponent=` take it."""
    with tempfile.TemporaryDirectory() as folder:  # name a folder of your own to keep BenchMARL's logs
        experiment = make_experiment(game, steps, seed, folder, starts)
        if log:  # only now, as BenchMARL pickles the callbacks that it begins with
            experiment.callbacks.append(Logging(experiment, log))
        if steps:
            experiment.run()
    return learner_of(experiment)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", nargs="?", default="turning_points", choices=qt.game_names(), help="what to learn")
    parser.add_argument("--players", type=int, default=2, help="of Turning Points (default: 2)")
    parser.add_argument("--teams", type=int, help="of Turning Points, as in --players 4 --teams 2")
    parser.add_argument("--board", help="of Turning Points (default: 4x4, or hexagon:3 for 3, 5 or 6 players)")
    parser.add_argument("--steps", type=int, help="how many actions to train on")
    parser.add_argument("--seed", type=int, default=0, help="fixes the whole run (default: 0)")
    parser.add_argument("--task", choices=qt.task_names(), help="train on it in place of a game, and log to runs/")
    given = parser.parse_args(arguments)
    board = given.board or ("4x4" if given.players in (2, 4) else "hexagon:3")
    options = {"players": given.players, "board": board, "teams": given.teams} if given.game == "turning_points" else {}
    try:
        game = qt.game(given.game, **options)
    except qt.QuarterturnError as error:
        parser.error(str(error))
    steps = SELF_PLAY_STEPS if given.steps is None else given.steps
    if given.teams not in (None, len(game.teams)):
        parser.error(f"{game.name} has no teams")
    if steps < 0 or not 0 <= given.seed < 2**31 or given.players != game.players:
        parser.error("--steps must be at least 0, --seed from 0 to 2**31 - 1, and --players a number that the game has")
    torch.set_num_threads(1)  # the network is too small to gain from more
    if given.task:
        if given.game != "turning_points" or given.players != 2 or given.board or given.teams:
            parser.error("a --task has its own game")
        task, out = qt.task(given.task), f"runs/benchmarl-{given.task}-{given.seed}"
        log = training.Log(
            task, out, algorithm="mappo" if len(task.game.teams) < task.game.players else "ippo", seed=given.seed
        )
        train(task.game, given.steps or task.steps, given.seed, task.starts, log)
        return
    learner = train(game, steps, given.seed)
    for rival in "random", "greedy":
        print(qt.match(game, [learner, *[rival] * (len(game.teams) - 1)], games=1000, seed=given.seed, dtype="float32"))


if __name__ == "__main__":
    main()

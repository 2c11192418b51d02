import re

import numpy as np
import pytest

import quarterturn as qt
from tests import toy
from tests.adapters.episodes import MAX_CYCLES, every_trained_game
from tests.adapters.test_torchrl import check_frames
from tests.processes import ROOT

pytestmark = [pytest.mark.extra("benchmarl"), pytest.mark.slow]


def task(*arguments, **settings):
    from quarterturn.adapters.benchmarl import task

    return task(*arguments, **settings)


def experiment(task, algorithm, folder, **changes):
    from benchmarl.algorithms import algorithm_config_registry
    from benchmarl.experiment import Experiment, ExperimentConfig
    from benchmarl.models import MlpConfig

    config = ExperimentConfig.get_from_yaml()
    config.loggers, config.save_folder, config.max_n_frames, config.evaluation_interval = ["csv"], folder, 800, 800
    config.on_policy_collected_frames_per_batch = config.off_policy_collected_frames_per_batch = 800
    config.on_policy_n_minibatch_iters = config.off_policy_n_optimizer_steps = 1
    vars(config).update(changes)
    return Experiment(task, algorithm_config_registry[algorithm].get_from_yaml(), MlpConfig.get_from_yaml(), 0, config)


@every_trained_game
@pytest.mark.parametrize("algorithm", ["ippo", "iql"])
def test_its_buffer_has_legal_actions_and_each_seats_returns(game, algorithm, tmp_path):
    run = experiment(task(game, max_cycles=MAX_CYCLES, illegal="raise"), algorithm, tmp_path)
    run.run()
    assert np.any(check_frames(game, run.replay_buffers["players"][:800].reshape(10, 80)))


def test_an_experiment_is_reloaded_from_its_checkpoint(tmp_path):
    run = experiment(task("turning_points", board="3x2", starts=["a1N"]), "ippo", tmp_path, checkpoint_at_end=True)
    run.run()
    again = type(run).reload_from_file(str(*tmp_path.glob("*/checkpoints/*.pt")))
    assert (again.total_frames, again.task, again.max_steps) == (800, run.task, 6)


def test_the_manuals_snippet_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    [snippet] = re.findall(r"(?s)```py\n(from benchmarl.*?)```", (ROOT / "docs/frameworks.md").read_text("utf-8"))
    exec(snippet, names := {})
    assert names["experiment"].total_frames == 6000


def test_a_game_that_is_not_registered_works_too(tmp_path):
    assert experiment(task(toy.game(), max_cycles=9), "ippo", tmp_path).test_env.game == toy.game()


@pytest.mark.parametrize(("settings", "message"), [({"max_cycles": None}, "set max_cycles"), ({"posh": 1}, "'push'")])
def test_bad_settings_are_refused_at_once(settings, message):
    with pytest.raises(qt.OptionError, match=message):
        task("house_of_doors", **settings)


@pytest.mark.parametrize("settings", [{"seed": 0}, {"device": "cpu"}, {"num_envs": 4}])
def test_what_the_experiment_sets_is_refused_at_once(settings):
    with pytest.raises(qt.OptionError, match=f"BenchMARL sets {next(iter(settings))} itself.*Experiment"):
        task("house_of_doors", **settings)


@pytest.mark.parametrize("algorithm", ["mappo", "qmix", "vdn"])
def test_the_algorithms_for_teams_run_on_a_group_for_each(algorithm, tmp_path):
    game = qt.game("turning_points", board="3x3", players=4, teams=2, holes="0-2")
    run = experiment(task(game, illegal="raise"), algorithm, tmp_path)
    run.run()
    rewards = [run.replay_buffers[group][:800]["next", group, "reward"] for group in ("team_0", "team_1")]
    assert (rewards[0].any(), (rewards[0] == -rewards[1]).all(), list(run.state_spec.keys())) == (True, True, ["state"])

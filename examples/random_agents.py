"""Random agents play one game through PettingZoo: the plain loop to copy."""

import argparse

import quarterturn as qt


def play(game: str = "turning_points", seed: int = 0) -> dict[str, float]:
    """Print the last position, and return what each agent collected."""
    env = qt.env(game, render_mode="ansi")
    env.reset(seed=seed)
    for seat, agent in enumerate(env.agents):
        env.action_space(agent).seed(seed * len(env.agents) + seat)
    returns = dict.fromkeys(env.agents, 0.0)

    for agent in env.agent_iter():
        observation, reward, terminated, truncated, _ = env.last()
        assert observation is not None
        returns[agent] += reward
        action = None if terminated or truncated else env.action_space(agent).sample(observation["action_mask"])
        env.step(action)

    print(env.render())
    env.close()
    return returns


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", nargs="?", default="turning_points", choices=qt.game_names())
    parser.add_argument("--seed", type=int, default=0)
    print(play(**vars(parser.parse_args())))

"""Train a network on endless positions from the House of Doors tablebase, each with its exact value."""

import argparse

import numpy as np

import quarterturn as qt

try:
    import torch
except ModuleNotFoundError as error:
    raise SystemExit(f'{error}; in the quarterturn checkout, run: pip install ".[train]"') from None


def examples(table: qt.Tablebase, count: int, seed: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Observations, and their classes: lost, drawn or won. Most positions are draws, so ask for as many of each."""
    parts = [table.sample(count, seed=3 * seed + value + 1, value=value) for value in (-1, 0, 1)]
    observations = np.concatenate([states.observations() for states in parts])
    values = np.concatenate([table.lookup(states)[0] for states in parts])
    return torch.from_numpy(observations).float(), torch.from_numpy(values).long() + 1


def train(game: qt.Game, steps: int, seed: int = 0) -> float:
    """Return the share of fresh positions whose value the network gets right. Guessing gets a third."""
    table = qt.tablebase(game, build=True)
    torch.manual_seed(seed)
    network = torch.nn.Sequential(
        torch.nn.Flatten(),
        torch.nn.Linear(int(np.prod(game.observation_shape)), 256),
        torch.nn.ReLU(),
        torch.nn.Linear(256, 256),
        torch.nn.ReLU(),
        torch.nn.Linear(256, 3),
    )
    optimizer = torch.optim.Adam(network.parameters(), 2e-3)
    for step in range(1, steps + 1):
        observations, classes = examples(table, 256, seed * steps + step)
        loss = torch.nn.functional.cross_entropy(network(observations), classes)
        optimizer.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        optimizer.step()
        if step % 200 == 0:
            print(f"step {step}: loss {loss.item():.3f}", flush=True)
    observations, classes = examples(table, 10_000, seed=0)
    return float((network(observations).argmax(dim=1) == classes).float().mean())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=3, help="3 builds its table in seconds, and 4 in minutes")
    parser.add_argument("--steps", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    flags = parser.parse_args()
    accuracy = train(qt.game("house_of_doors", size=flags.size), flags.steps, flags.seed)
    print(f"{accuracy:.3f} of 30,000 fresh values are right; guessing gets 0.333")

"""The tasks of Turning Points. None ever changes."""

from quarterturn.authoring import TaskPlan

_LADDER = ("random", "greedy", "mcts:100", "mcts:1000", "baseline_v1")
_ALONE = {"alone": [{"alone": seat} for seat in range(3)]}

TASKS = (
    TaskPlan("duel", {"board": "4x4"}, _LADDER),
    TaskPlan("duel-8x8", {"board": "8x8"}, _LADDER, games=200),
    TaskPlan("trio", {"players": 3, "board": "hexagon:3"}, _LADDER, games=360, variants=_ALONE),
    TaskPlan("teams", {"players": 4, "teams": 2, "board": "4x4"}, _LADDER),
    TaskPlan("unseen", {"board": "6x6", "holes": 4}, _LADDER, boards=10),
)

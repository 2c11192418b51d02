"""Random options and positions, reachable or not."""

from hypothesis import strategies as st

from tests.reference import house_of_doors, turning_points


@st.composite
def boards(draw):
    files, ranks, prefix = draw(st.integers(1, 9)), draw(st.integers(1, 9)), draw(st.sampled_from(["", "hex:"]))
    random = draw(st.randoms(use_true_random=True))
    drawing = "/".join("".join(random.choices("...#", k=files)) for _ in range(ranks))
    named = [f"{files}x{ranks}", f"rhombus:{files}", f"hexagon:{min(files, 6)}"]
    return draw(st.sampled_from([prefix + drawing] * 3 + named))


@st.composite
def turning_points_cases(draw):
    board = draw(boards().filter(lambda board: len(turning_points.read_board(board)[1]) > 1))
    hexagonal, cells = turning_points.read_board(board)
    compass = list(turning_points.HEX if hexagonal else turning_points.SQUARE)
    random = draw(st.randoms(use_true_random=True))
    players = random.randint(2, min(len(compass), len(cells)))
    seats = random.choice([None, tuple(random.sample(compass, players))])
    options = {"players": players, "board": board, "seats": seats, "reward": random.choice(["win", "margin"])}
    if players in (4, 6) and random.random() < 0.7:
        options["teams"] = random.choice([2, players // 2])
    elif players > 2 and random.random() < 0.4:
        options["alone"] = random.randrange(players)
    holes = random.sample(cells, random.choice([0, random.randint(0, len(cells) - players)]))
    if holes:
        options["holes"] = random.choice([len(holes), f"0-{len(holes)}"])
    cells = [cell for cell in cells if cell not in holes]
    taken = random.sample(cells, max(0, len(cells) - random.randint(0, 20)))
    marks = [*((cell, random.choice(compass)) for cell in taken), *((cell, "#") for cell in holes)]
    return "turning_points", options, " ".join(turning_points.write_arrow(*mark) for mark in marks) or "-"


@st.composite
def house_of_doors_cases(draw):
    size, random = draw(st.integers(3, 8)), draw(st.randoms(use_true_random=True))
    cells = [house_of_doors.write_cell((file, rank)) for file in range(size) for rank in range(size)]
    names = [cell + side for cell in cells for side in "NESW"]
    random.shuffle(names)  # an inner edge has two names, and either may be the one that is kept
    edges = list({house_of_doors.read_edge(name): name for name in names}.values())
    doors = random.sample(edges, random.randint(0, len(edges) * 3 // 4))
    marks = [random.choice(["", "turn=1"]), random.choice(["", "second", *(f"second={door}" for door in doors[:1])])]
    options = {"size": size, "push": random.choice(["sweep", "straight"])}
    return "house_of_doors", options, " ".join([*random.sample(cells, 2), *doors, *marks])

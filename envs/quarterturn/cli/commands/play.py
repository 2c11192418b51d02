"""`quarterturn play`: a board in the browser or in the terminal."""

import os
import secrets
import sys
import threading
import webbrowser
from typing import Annotated

import typer

from quarterturn.agents.making import bind
from quarterturn.cli.agents import AGENT_HELP, command_line_agent, rules_for
from quarterturn.cli.flags import with_game_options
from quarterturn.core.errors import OptionError, whole_number
from quarterturn.core.game import Game, State, playable
from quarterturn.core.states import States
from quarterturn.extras import require
from quarterturn.viewer.opponents import DEFAULT, HUMAN, Opponents
from quarterturn.viewer.terminal import TerminalGame

_OPPONENT_HELP = (
    f"Who takes the other seats; give it once, or once for each. {HUMAN}, {AGENT_HELP}. Default: {DEFAULT}."
)


@with_game_options
def command(
    options: dict[str, str],
    game: Annotated[str | None, typer.Argument(help="The first game; the page offers the others.")] = None,
    opponent: Annotated[list[str] | None, typer.Option(help=_OPPONENT_HELP, show_default=False)] = None,
    seat: Annotated[int, typer.Option(help="Your seat.")] = 0,
    watch: Annotated[bool, typer.Option("--watch", help="Take no seat, and watch the agents.")] = False,
    position: Annotated[str | None, typer.Option(help="Begin at this position.")] = None,
    terminal: Annotated[bool, typer.Option("--terminal", help="Play here, and not in a browser.")] = False,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(help="The port to listen on; 0 for a free one, from 8490 up.")] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page, where there is a screen.")] = True,
    seed: Annotated[int | None, typer.Option(help="Seed for the agents and a random start.")] = None,
) -> None:
    """Play against agents, or watch them. A weight file also sets the game and the options that you leave out."""
    if not terminal:
        require("quarterturn.viewer.server", "viewer")
    whole_number("--port", port, 0, 65535)
    if not host.strip():
        raise OptionError("--host is blank; give an address such as 127.0.0.1")
    seed = secrets.randbits(32) if seed is None else whole_number("--seed", seed, 0, 2**62)
    named = {name: command_line_agent(name, seed) for name in dict.fromkeys(opponent or [DEFAULT]) if name != HUMAN}
    rules = rules_for(game, options, named.values())
    start = rules.start(seed) if position is None else playable(rules, position)
    seats = _seats(rules, opponent or [DEFAULT], None if watch else whole_number("--seat", seat, 0, rules.players - 1))
    for agent in named.values():
        bind(agent, rules).admit(States([start]))  # a misfit is refused now, and not in the middle of a game
    opponents = Opponents(rules, named, seed)
    if terminal:
        TerminalGame(start, seats, opponents).run()
    else:
        _serve(start, seats, opponents, host, port, browser)


def _seats(game: Game, agents: list[str], own_seat: int | None) -> list[str]:
    free = game.players - (own_seat is not None)
    if len(agents) not in (1, free):
        raise OptionError(f"give --opponent once, or once for each free seat ({free}), not {len(agents)} times")
    seats = agents * (free // len(agents))
    if own_seat is not None:
        seats.insert(own_seat, HUMAN)
    return seats


def _serve(start: State, seats: list[str], opponents: Opponents, host: str, port: int, browser: bool) -> None:
    from quarterturn.viewer.api import Api
    from quarterturn.viewer.server import Server, application, listen

    with listen(host, port) as listener:
        name = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
        url = f"http://{name}:{listener.getsockname()[1]}/"
        print(f"The board is at {url} (Ctrl-C stops it)", flush=True)
        # Without a screen, webbrowser would start a text browser in this terminal.
        has_screen = sys.platform in ("darwin", "win32") or {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ)
        if browser and has_screen:
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        Server(application(Api(start, seats, opponents), host)).run([listener])

"""A viewer on a free loopback port, in a thread of the test."""

import contextlib
import socket
import threading

from quarterturn.agents.making import agent
from quarterturn.viewer.opponents import Opponents


@contextlib.contextmanager
def serving(start, seats, host="127.0.0.1", port=0, **named):
    """Yields its address. `host` only tells it what to accept."""
    from quarterturn.viewer.api import Api
    from quarterturn.viewer.server import Server, application

    opponents = Opponents(start.game, {name: agent(spec) for name, spec in named.items()}, seed=0)
    running = Server(application(Api(start, seats, opponents), host))
    with socket.create_server(("127.0.0.1", port)) as listener:
        thread = threading.Thread(target=running.run, args=[[listener]])
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            running.should_exit = True
            thread.join()


class SlowPolicy:
    """Thinks until it is told to go on, and then plays the first legal action."""

    def __init__(self):
        self.thinking, self.go_on = threading.Event(), threading.Event()

    def __call__(self, observations, masks):
        self.thinking.set()
        self.go_on.wait(120)
        return masks.argmax(axis=1)

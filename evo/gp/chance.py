"""The search's random numbers. Python's global generator is shared with the caller's threads."""

import threading
from random import Random


class _PerThread(threading.local):
    """One generator's methods. Bound once, they cost no more than those of `random`."""

    def __init__(self) -> None:
        own = Random()
        self.seed = own.seed
        self.random, self.uniform, self.getrandbits = own.random, own.uniform, own.getrandbits
        self.randint, self.randrange, self.choice = own.randint, own.randrange, own.choice


random = _PerThread()

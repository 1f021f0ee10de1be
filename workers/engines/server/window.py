"""How many calls one server takes at once, learnt from its 429s, 503s and timeouts."""

import math
import random
import time

FIRST_PAUSE = 0.25
LONGEST_PAUSE = 10.0


def pause(failures: int, asked: float = 0.0) -> float:
    """Seconds to wait, with jitter so that a fleet of workers does not return all at once."""
    own = min(FIRST_PAUSE * 2.0 ** min(failures, 16), LONGEST_PAUSE) * random.uniform(0.5, 1)
    return max(own, asked)


class Window:
    """Has no limit until a call is turned away. Then it shrinks to the calls that were let in."""

    def __init__(self) -> None:
        self.in_flight = 0
        self._admitted = math.inf
        self._answers = 0
        """Since the last refusal."""
        self._closings = 0
        """Since the last answer."""
        self._opens_at = -math.inf

    @property
    def has_room(self) -> bool:
        # It grows slowly near the size at which a call was refused, and ever faster beyond it.
        size = self._admitted + (self._answers / self._admitted) ** 2
        return self.in_flight + 1 <= size and time.monotonic() >= self._opens_at

    def answered(self) -> None:
        self._answers += 1
        self._closings = 0

    def shrink(self) -> None:
        """Take the calls that the server has now for all that it has room for."""
        self._admitted, self._answers = max(self.in_flight, 1), 0

    def close(self, retry_after: float) -> None:
        """Pause if the server asks for that or takes no call. One that is only full goes on."""
        if retry_after > 0 or not self.in_flight:
            opens_at = time.monotonic() + pause(self._closings, retry_after)
            self._opens_at = max(self._opens_at, opens_at)
            self._closings += not self.in_flight

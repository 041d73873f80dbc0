"""Counting aloud whatever is skipped or changed."""

import logging
from collections import Counter, defaultdict

logger = logging.getLogger(__name__)

PLACES_SHOWN = 10


class Tally:
    """Gathers events by kind. On leaving the `with` block it warns once per kind, with the count and first places."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._places: defaultdict[str, list[str]] = defaultdict(list)
        self._told: set[str] = set()

    def tell(self, what: str, place: object) -> None:
        """Say at once what was chosen for the user, but only for the first place."""
        if what not in self._told:
            self._told.add(what)
            logger.info("%s: %s", place, what)

    def add(self, what: str, place: object, count: int = 1) -> None:
        self._counts[what] += count
        places = self._places[what]
        if len(places) <= PLACES_SHOWN and str(place) not in places:
            places.append(str(place))

    def __enter__(self) -> "Tally":
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure is not None:
            return
        for what, count in self._counts.items():
            places = self._places[what]
            more = ", ..." if len(places) > PLACES_SHOWN else ""
            logger.warning("%s: %s (%s%s)", what, f"{count:,}", _listed(places[:PLACES_SHOWN]), more)


def _listed(places: list[str]) -> str:
    """`a:1, a:5, b:2` as `a:1, 5, b:2`."""
    shown, previous = [], None
    for place in places:
        file, _, line = place.rpartition(":")
        shown.append(line if file and file == previous else place)
        previous = file
    return ", ".join(shown)

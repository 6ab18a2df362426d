"""A priority queue that holds each entry of a table at most once."""

import numpy as np

from ..part import Part, saved

ABSENT = -1


class Queue(Part):
    """A binary heap, which also knows where each entry is in it."""

    _saved = saved("length", "heap", "places", "priorities", "pops")

    def __init__(self, entries: int) -> None:
        self.length = self.pops = 0
        self.heap, self.places = np.zeros(entries, np.int64), np.full(entries, ABSENT)
        self.priorities = np.zeros(entries)

    def push(self, entry: int, priority: float) -> None:
        """Add `entry`. If it is there already, it keeps the higher of its two priorities."""
        place = self.places[entry]
        if place == ABSENT:
            place = self.length
            self.length += 1
        elif priority <= self.priorities[entry]:
            return
        self.priorities[entry] = priority
        while place > 0 and self.priority_at((place - 1) // 2) < priority:
            self.put(self.heap[(place - 1) // 2], place)
            place = (place - 1) // 2
        self.put(entry, place)

    def pop(self) -> int:
        """Remove the entry with the highest priority, and return it."""
        self.length, self.pops = self.length - 1, self.pops + 1
        first, last, place = self.heap[0], self.heap[self.length], 0
        while 2 * place + 1 < self.length:
            child = 2 * place + 1
            if child + 1 < self.length and self.priority_at(child + 1) > self.priority_at(child):
                child += 1
            if self.priority_at(child) <= self.priorities[last]:
                break
            self.put(self.heap[child], place)
            place = child
        self.put(last, place)
        self.places[first] = ABSENT
        return int(first)

    def priority_at(self, place: int) -> float:
        return float(self.priorities[self.heap[place]])

    def put(self, entry: int, place: int) -> None:
        self.heap[place], self.places[entry] = entry, place

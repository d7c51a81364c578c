"""The pages that tell a reader where each node's points are."""

import struct
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from pointsure.formats.las.copc.cube import Key

PAGE_LEVELS, LEAST_PAGE_NODES = 4, 64
"""A page holds so many levels, and the small branches below them, which are not worth a request."""

_ENTRY = struct.Struct("<4iQii")
_ON_ANOTHER_PAGE = -1


class Entry(NamedTuple):
    key: Key
    offset: int
    byte_count: int
    point_count: int

    def __bytes__(self) -> bytes:
        return _ENTRY.pack(*self.key, *self[1:])


def paged(nodes: Iterable[Entry], offset: int) -> tuple[bytes, Entry]:
    """Return the pages, to be written at ``offset``, and where the root's page is.

    Each node must come after those below it.
    """
    content, below = bytearray(), defaultdict[Key, list[Entry]](list)
    for node in nodes:
        level, branch = node.key.level, [node, *below.pop(node.key, [])]
        if not level or (level % PAGE_LEVELS == 0 and len(branch) >= LEAST_PAGE_NODES):
            page = b"".join(map(bytes, sorted(branch)))
            branch = [Entry(node.key, offset + len(content), len(page), _ON_ANOTHER_PAGE)]
            content += page
        below[node.key.parent] += branch
    return bytes(content), below[Key().parent][0]

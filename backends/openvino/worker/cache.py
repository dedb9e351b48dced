"""Which blocks of the cache hold which tokens, so that requests which begin alike can share them.

The blocks form a tree: each follows the block with the tokens before its own. A request uses a
chain of them from the root. Tokens are compared in full, so no request gets another's by chance.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

from backends.openvino.memory import BLOCK
from backends.worker.tokens import in_common


@dataclass(eq=False)
class Block:
    number: int
    tokens: list[int] = field(default_factory=list)  # Those whose keys and values it holds.
    users: int = 0
    parent: "Block | None" = None
    children: list["Block"] = field(default_factory=list, repr=False)


Chain = list[Block]


class Cache:
    def __init__(self, size: int, copy_block: Callable[[int, int], None]) -> None:
        self._root, self._copy_block = Block(-1), copy_block
        # An ordered set, the least recently used first. A block always comes before its parent.
        self._unused = dict.fromkeys(map(Block, range(size)))

    def take(self, known: list[int], length: int, spare: int = 0) -> tuple[Chain, int] | None:
        """Returns a chain for `length` tokens, and how many of the first `known` it holds already.

        It returns None if that would leave fewer than `spare` blocks unused.
        """
        chain, similar, alike = self._longest_match(known)
        needed = math.ceil(length / BLOCK) - sum(block.users > 0 for block in chain)
        if needed + spare > len(self._unused):
            return None
        for block in chain:
            block.users += 1
            self._unused.pop(block, None)
        reused = len(chain) * BLOCK + alike
        if alike:  # The two go on differently, so this request gets a copy of that block.
            self.extend(chain, reused)
            self._copy_block(similar.number, chain[-1].number)
            chain[-1].tokens = known[reused - alike : reused]
        self.extend(chain, length)
        return chain, reused

    def _longest_match(self, tokens: list[int]) -> tuple[Chain, Block, int]:
        """Returns the whole blocks that match, and the best next one with its count of matches."""
        matching, start = [self._root], 0  # Several, where the same tokens were read twice.
        while True:
            wanted = tokens[start : start + BLOCK]
            following = [child for block in matching for child in block.children]
            whole = [block for block in following if block.tokens == wanted]
            if not whole or len(wanted) < BLOCK:
                break
            matching, start = whole, start + BLOCK
        similar = max(following, key=lambda b: in_common(b.tokens, wanted), default=self._root)
        chain, block = [], matching[0]
        while block.parent:
            chain.append(block)
            block = block.parent
        return chain[::-1], similar, in_common(similar.tokens, wanted)

    def extend(self, chain: Chain, length: int) -> bool:
        """Adds blocks until the chain can hold `length` tokens. False if there are too few."""
        missing = math.ceil(length / BLOCK) - len(chain)
        if missing > len(self._unused):
            return False
        for _ in range(missing):
            block = next(iter(self._unused))
            del self._unused[block]
            if block.parent:
                block.parent.children.remove(block)
            block.tokens, block.users, block.parent = [], 1, chain[-1] if chain else self._root
            block.parent.children.append(block)
            chain.append(block)
        return True

    def note(self, chain: Chain, tokens: list[int], start: int, end: int) -> None:
        """Notes that the chain now holds its request's tokens from `start` to `end` too."""
        for first in range(start - start % BLOCK, end, BLOCK):
            chain[first // BLOCK].tokens = tokens[first : min(first + BLOCK, end)]

    def release(self, chain: Chain) -> None:
        """Its blocks keep their tokens until they are needed for others."""
        for block in reversed(chain):
            block.users -= 1
            if not block.users:
                self._unused[block] = None

"""Rules are (left, right, probability). Lower-case symbols are words.

Every quantity is the fixed point of the textbook's equations over all spans, found by iteration.
"""

import heapq
import math
from collections import defaultdict

_ROUNDS = 5000
_HUGE = 1e40


def _solve(rules, length, word_weight, rounds=_ROUNDS):
    """The summed weight of the trees of S from position 0 to `length`, up to `rounds` deep."""
    table, positions = defaultdict(float), range(length + 1)
    for _ in range(rounds):
        new = defaultdict(float)
        for left, right, probability in rules:
            for i in positions:
                reached = {i: probability}
                for symbol in right:
                    further = defaultdict(float)
                    for k, before in reached.items():
                        for j in positions[k:]:
                            own = (
                                word_weight(symbol, k, j)
                                if symbol.islower()
                                else table[symbol, k, j]
                            )
                            if own:
                                further[j] += before * own
                    reached = further
                for j, weight in reached.items():
                    new[left, i, j] = min(new[left, i, j] + weight, _HUGE)
        if all(math.isclose(weight, table[key], rel_tol=1e-12) for key, weight in new.items()):
            break
        table = new
    return new["S", 0, length]


def _exactly(words):
    return lambda word, i, j: float(j == i + 1 and words[i] == word)


def inside(rules, words):
    return _solve(rules, len(words), _exactly(words))


def prefix(rules, words):
    """After the last position any word may follow, without moving on."""
    n, scanned = len(words), _exactly(words)

    def word_weight(word, i, j):
        return 1.0 if i == j == n else scanned(word, i, j)

    return _solve(rules, n, word_weight)


def count(rules, words):
    """No tree without a loop is deeper than there are labelled spans on one path."""
    deepest = len({left for left, _, _ in rules}) * (len(words) + 1) + 1
    ones = [(left, right, 1.0) for left, right, _ in rules]
    loopless, more = (_solve(ones, len(words), _exactly(words), deepest * k) for k in (1, 3))
    return "infinite" if more > loopless or more >= _HUGE else int(loopless)


def best_trees(rules, words, wanted):
    """The probabilities of the likeliest trees, by keeping that many for every span."""
    n, table = len(words), {}
    while True:
        new = defaultdict(list)
        for left, right, probability in rules:
            for i in range(n + 1):
                reached = [(probability, i)]
                for symbol in right:
                    if symbol.islower():
                        reached = [(p, k + 1) for p, k in reached if words[k : k + 1] == [symbol]]
                    else:
                        reached = [
                            (p * q, j)
                            for p, k in reached
                            for j in range(k, n + 1)
                            for q in table.get((symbol, k, j), ())
                        ]
                for p, j in reached:
                    new[left, i, j].append(p)
        new = {span: heapq.nlargest(wanted, found) for span, found in new.items()}
        if new == table:
            return table.get(("S", 0, n), [])
        table = new

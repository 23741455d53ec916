"""Maximum flow by two search trees that are repaired rather than rebuilt (Boykov and Kolmogorov, PAMI 2004)."""

import numpy as np

from sightgraph import kernel

from .network import Network

FREE, SOURCE, SINK = 0, 1, 2

# A node's parent is the arc that leads to it, or one of these.
_ROOT, _ORPHAN = np.uint32(2**32 - 1), np.uint32(2**32 - 2)
_UNREACHABLE = 2**31 - 1


@kernel(_nrt=False)  # It allocates nothing, and counting references to its arrays would double its time.
def max_flow(network: Network, nodes: int) -> None:
    """Saturate the network. The nodes that can still reach the sink are left with `SINK` in `network.tree`.

    Only the sink's roots start active. That suffices, since the flow is maximal once the sink's tree cannot
    grow, and it makes a move cheap when few nodes want the new label.
    """
    first, head, reverse, _, residual, terminal, tree, parent, stamp, depth, queued, active, _ = network
    front = back = clock = 0
    for i in range(nodes):
        tree[i] = SOURCE * (terminal[i] > 0) + SINK * (terminal[i] < 0)
        parent[i], stamp[i], depth[i], queued[i] = _ROOT, 0, 1, terminal[i] < 0
        active[back] = i
        back += queued[i]

    while front != back:
        node = active[front]
        side = tree[node]
        bridge = _ORPHAN
        if side != FREE:
            for step in range(first[node], first[node + 1]):
                arc = np.uint32(step)
                other = head[arc]
                if tree[other] == side:
                    continue
                downstream = arc if side == SOURCE else reverse[arc]
                if residual[downstream] <= 0:
                    continue
                if tree[other] != FREE:
                    bridge = downstream
                    break
                tree[other], parent[other] = side, reverse[arc]
                stamp[other], depth[other] = stamp[node], depth[node] + 1
                if not queued[other]:
                    queued[other], active[back] = True, other
                    back = _after(back, nodes)
        if bridge == _ORPHAN:
            queued[node] = False
            front = _after(front, nodes)
        else:  # The node stays at the front, since it may have more paths.
            clock += 1
            back = _adopt(network, nodes, _augment(network, bridge), clock, back)


@kernel(inline="always")
def _after(place: int, last: int) -> int:
    return place + 1 if place < last else 0


@kernel(inline="always")
def _augment(network: Network, bridge: np.uint32) -> int:
    """Push all that fits along the path through `bridge`. Lists the nodes that are cut off, and counts them."""
    _, head, reverse, _, residual, terminal, _, parent, _, _, _, _, orphans = network
    ends = (head[reverse[bridge]], head[bridge])
    amount = residual[bridge]
    for end in range(2):
        node = ends[end]
        while parent[node] != _ROOT:
            arc = parent[node]
            amount = min(amount, residual[arc if end else reverse[arc]])
            node = head[arc]
        amount = min(amount, abs(terminal[node]))

    residual[bridge] -= amount
    residual[reverse[bridge]] += amount
    count = 0
    for end in range(2):
        node = ends[end]
        while parent[node] != _ROOT:
            arc = parent[node]
            downstream = arc if end else reverse[arc]
            residual[downstream] -= amount
            residual[reverse[downstream]] += amount
            if residual[downstream] <= 0:
                parent[node], orphans[count] = _ORPHAN, node
                count += 1
            node = head[arc]
        terminal[node] += amount if end else -amount
        if terminal[node] == 0:
            parent[node], orphans[count] = _ORPHAN, node
            count += 1
    return count


@kernel(inline="always")
def _adopt(network: Network, nodes: int, count: int, clock: int, back: int) -> int:
    """Give each orphan the parent nearest to its terminal, or free it. Returns the active queue's new end."""
    first, head, reverse, _, residual, _, tree, parent, stamp, depth, queued, active, orphans = network
    while count:
        count -= 1
        node = orphans[count]
        side = tree[node]
        best, least = _ORPHAN, _UNREACHABLE
        for step in range(first[node], first[node + 1]):
            arc = np.uint32(step)
            if tree[head[arc]] == side and residual[arc if side == SINK else reverse[arc]] > 0:
                distance = _distance_to_terminal(network, head[arc], clock)
                if distance < least:
                    best, least = arc, distance
        if best != _ORPHAN:
            parent[node], stamp[node], depth[node] = best, clock, least + 1
            continue

        tree[node] = FREE
        for step in range(first[node], first[node + 1]):
            arc = np.uint32(step)
            other = head[arc]
            if tree[other] != side:
                continue
            if not queued[other] and residual[arc if side == SINK else reverse[arc]] > 0:
                queued[other], active[back] = True, other
                back = _after(back, nodes)
            if parent[other] == reverse[arc]:
                parent[other], orphans[count] = _ORPHAN, other
                count += 1
    return back


@kernel(inline="always")
def _distance_to_terminal(network: Network, start: np.uint32, clock: int) -> int:
    """The length of a node's chain of parents. A whole chain is stamped, so that the next walk stops early."""
    head, parent, stamp, depth = network.head, network.parent, network.stamp, network.depth
    node, distance = start, 0
    while stamp[node] != clock and parent[node] < _ORPHAN:
        node = head[parent[node]]
        distance += 1
    if parent[node] == _ORPHAN:
        distance = _UNREACHABLE
    else:
        distance += depth[node]
        last, node, remaining = node, start, distance
        while node != last:
            stamp[node], depth[node] = clock, remaining
            node = head[parent[node]]
            remaining -= 1
    return distance

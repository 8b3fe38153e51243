"""Reachability and strongly connected components. A graph lists each vertex's successors."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TypeAlias

Graph: TypeAlias = Sequence[Iterable[int]]


def reach(graph: Graph, sources: Iterable[int]) -> set[int]:
    seen = set(sources)
    frontier = list(seen)
    for vertex in frontier:
        for successor in graph[vertex]:
            if successor not in seen:
                seen.add(successor)
                frontier.append(successor)
    return seen


def reverse(graph: Graph) -> list[list[int]]:
    predecessors: list[list[int]] = [[] for _ in graph]
    for vertex, successors in enumerate(graph):
        for successor in successors:
            predecessors[successor].append(vertex)
    return predecessors


def components(graph: Graph, sources: Iterable[int] | None = None) -> list[list[int]]:
    """Tarjan's components of all that the sources reach. Each comes after every one that it leads to."""
    found: list[list[int]] = []
    low: dict[int, int] = {}
    open_vertices: list[int] = []
    closed = len(graph)
    for source in range(len(graph)) if sources is None else sources:
        if source in low:
            continue
        low[source] = 0
        open_vertices.append(source)
        path = [(source, 0, iter(graph[source]))]
        while path:
            vertex, position, successors = path[-1]
            for successor in successors:
                if successor not in low:
                    low[successor] = len(open_vertices)
                    open_vertices.append(successor)
                    path.append((successor, low[successor], iter(graph[successor])))
                    break
                if low[successor] < low[vertex]:
                    low[vertex] = low[successor]
            else:
                path.pop()
                if low[vertex] == position:
                    found.append(open_vertices[position:])
                    for member in found[-1]:
                        low[member] = closed
                    del open_vertices[position:]
                else:
                    low[path[-1][0]] = min(low[path[-1][0]], low[vertex])
    return found

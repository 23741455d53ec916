"""The layered graph, its energy and its moves."""

__all__: list[str] = []

"""One HTML file in which to walk from photo to photo."""

from base64 import b64encode
from dataclasses import dataclass
from importlib.resources import files
from itertools import pairwise

from sightgraph import Table, loading, node

from ..search import Index
from .linking import PhotoGraph
from .similarity import Similarity


@dataclass(frozen=True)
class Page:
    """A web page that needs no other file."""

    html: str


@node
def render_page(graph: PhotoGraph, tour: Table, similarity: Similarity, index: Index) -> Page:
    """A page that shows a photo and its neighbours, and fades to each through their alignment.

    It holds the index's copies of the photos, so it opens from disk with no network.
    """
    with loading():
        import jinja2

    numbers, network = {key: number for number, key in enumerate(index.keys)}, graph.to_networkx()
    photos = [
        {
            "key": key,
            "aspect": round(width / height, 4),
            "jpeg": b64encode(index.jpegs[start:end].tobytes()).decode(),
            "neighbors": [
                {
                    "photo": numbers[other],
                    "score": link["weight"],
                    "box": similarity.placement(numbers[key], numbers[other]).round(3).tolist(),
                }
                for other, link in sorted(network[key].items(), key=lambda item: -item[1]["weight"])
            ],
        }
        for key, (height, width), (start, end) in zip(
            index.keys, index.sizes.tolist(), pairwise(index.jpeg_starts), strict=True
        )
    ]
    template = jinja2.Template(files(__package__).joinpath("page.html").read_text("utf-8"), autoescape=True)
    return Page(template.render(photos=photos, tour=[numbers[key] for key in tour["key"]]))

"""A collection as a graph of photos that show the same things, with a tour and a page to walk it."""

from sightgraph import Format, hookimpl

from .linking import PhotoGraph, link_photos, write_graphml
from .page import Page, render_page
from .similarity import PhotoTemplates, Similarity, compare_photos, photo_templates, similarity_table
from .touring import plan_tour, shortest_walk

__all__ = [
    "Page",
    "PhotoGraph",
    "PhotoTemplates",
    "Similarity",
    "compare_photos",
    "link_photos",
    "photo_templates",
    "plan_tour",
    "render_page",
    "shortest_walk",
    "sightgraph_formats",
    "similarity_table",
]


@hookimpl
def sightgraph_formats() -> list[Format]:
    return [
        Format("graphml", PhotoGraph, (".graphml",), write=write_graphml),
        Format("html", Page, (".html",), write=lambda page: page.html.encode()),
    ]

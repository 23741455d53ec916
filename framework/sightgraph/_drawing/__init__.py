"""A graph as SVG or Mermaid."""

"""The bundled plugins. Each subpackage is one plugin, and uses only the public `sightgraph` names."""

"""The bundled graphs: each YAML file here is a graph, named after the file."""

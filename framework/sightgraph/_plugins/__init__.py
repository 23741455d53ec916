"""Finding plugins, and the hooks that they can implement."""

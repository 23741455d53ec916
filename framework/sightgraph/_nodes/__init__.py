"""What a node is, and the services that it can ask for."""

"""Language-model scoring as a service."""

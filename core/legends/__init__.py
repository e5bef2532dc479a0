"""Classes with their names and colours."""

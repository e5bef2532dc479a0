"""Downloaded scenes: finding them, reading their metadata, and reducing them to composites."""

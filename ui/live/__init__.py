"""The live dock: from images to a checked map, redrawn while the user labels."""

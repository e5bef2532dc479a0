"""Tables, read as people save them and written so that text stays text."""

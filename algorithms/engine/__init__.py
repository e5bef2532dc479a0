"""Building, finding and talking to the engine. Standard library only, Python 3.9 and later."""

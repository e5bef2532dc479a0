"""Features as recipes that compute any window."""

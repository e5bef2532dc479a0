"""The desktop: messages and docks. They show results and compute none."""

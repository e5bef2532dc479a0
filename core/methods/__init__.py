"""The five methods. Each folder has its presets and its steps, and knows nothing of jobs."""

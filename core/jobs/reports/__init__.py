"""What each method adds to its report."""

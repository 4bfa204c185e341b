"""What every other package shares: errors, options, results, array files and threads."""

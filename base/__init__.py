"""What every layer shares: errors, declared parameters, and reading and writing users' files."""

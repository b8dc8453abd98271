"""Color agents and their networks."""

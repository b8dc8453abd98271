"""Who can talk to whom: generated topologies and users' files."""

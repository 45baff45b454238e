"""What the exports to all libraries share."""

"""IR transformations that several passes share."""

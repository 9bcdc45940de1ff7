"""What the kinds of study that compare pairs of products share."""

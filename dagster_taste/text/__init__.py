"""Text as people write it: names, dates and e-mail addresses."""

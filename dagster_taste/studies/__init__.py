"""One study from its files to its pages, with no lab. Each step asks the study's kind."""

"""Design validation: the suites in checks/, run by Great Expectations."""

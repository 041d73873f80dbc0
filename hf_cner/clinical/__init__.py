"""From tags to findings: assertion, body site and user dictionaries."""

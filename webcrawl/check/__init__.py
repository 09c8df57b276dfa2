"""The `check` spider: tag balance, broken links and reach."""

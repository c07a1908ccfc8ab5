"""PCA's errors estimated from recorded trials."""

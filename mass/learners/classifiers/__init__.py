"""The store of classifiers that the systems in `acs` and `xcs` share."""

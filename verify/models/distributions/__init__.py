"""One module for each distribution, holding a function of the same name. The catalog finds it here."""

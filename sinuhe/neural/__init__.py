"""Neural joint models (Devlin et al. 2014), for the `best` preset."""

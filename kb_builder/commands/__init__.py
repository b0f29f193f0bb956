"""One module for each command. Only the one that runs is imported, so that start-up is quick."""

"""The science tasks: molecules, circuits and their pictures."""

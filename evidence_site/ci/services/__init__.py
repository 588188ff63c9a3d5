"""The services that host a repository and run its CI, each in a folder of its own."""

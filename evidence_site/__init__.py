"""evidence-site. Its interface is the command line, the files, `runners.api` and `testing`. All else is private."""

__version__ = "0.3.0"
__all__ = ["__version__"]

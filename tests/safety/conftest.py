from tests.challenge.conftest import install, offline, temporary

__all__ = ["install", "offline", "temporary"]

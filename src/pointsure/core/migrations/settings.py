"""Bringing the keys of a stored settings file to their present spelling."""

_RENAMED = {"paths": "clouds", "unlabeled": "unlabelled"}


def migrate_key(key: str) -> str:
    return _RENAMED.get(key, key)

"""What a worker is sent of an object."""

from dataclasses import fields
from typing import Any


def fields_only(instance: Any) -> dict[str, object]:
    """A `__getstate__` without cached properties, which another thread may add to meanwhile."""
    return {field.name: getattr(instance, field.name) for field in fields(instance)}

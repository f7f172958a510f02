"""Find the formula behind your data, in a terminal."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from srtui.estimator import SymbolicRegressor

__all__ = ["SymbolicRegressor"]


def __getattr__(name: str) -> Any:
    # On first use, since scikit-learn takes a second that the app and the workers need not spend.
    if name == "SymbolicRegressor":
        from srtui.estimator import SymbolicRegressor

        return SymbolicRegressor
    raise AttributeError(f"module 'srtui' has no attribute {name!r}")

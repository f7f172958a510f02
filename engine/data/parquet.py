"""The columns of a Parquet file, as numbers or as cells of text."""

import io

import polars as pl
import pyarrow
import pyarrow.parquet

from srtui.engine.data import limits
from srtui.engine.data.source import Source
from srtui.engine.errors import SrtuiError, first_line


def parquet_columns(source: Source) -> list[pl.Series]:
    content = source.path or source.content()
    try:
        # Only pyarrow tells what the file expands to without expanding it.
        about = pyarrow.parquet.read_metadata(
            io.BytesIO(content) if isinstance(content, bytes) else content
        )
        groups = [about.row_group(number) for number in range(about.num_row_groups)]
        limits.check_shape(sum(group.num_rows for group in groups), about.num_columns)
        limits.check_bytes(sum(group.total_byte_size for group in groups), is_packed=True)
        schema = pl.scan_parquet(content, glob=False).collect_schema()
        flat = [place for place, dtype in enumerate(schema.values()) if _is_flat(dtype)]
        frame = pl.read_parquet(content, columns=flat, glob=False) if flat else pl.DataFrame()
        cells = {column.name: _cells(column) for column in frame}
    except (
        pyarrow.ArrowException,
        pl.exceptions.PolarsError,
        pl.exceptions.PanicException,
    ) as error:
        raise SrtuiError(f"its Parquet data is damaged ({first_line(error)})") from error
    if not frame.height:
        raise SrtuiError("it has no rows of numbers")
    # A dictionary stores a long text once, however many cells hold it.
    texts = (column for column in cells.values() if column.dtype == pl.String)
    limits.check_bytes(sum(int(c.str.len_bytes().cast(pl.Int64).sum()) for c in texts), True)
    return [
        cells[name] if name in cells else pl.repeat("[…]", frame.height, eager=True).alias(name)
        for name in schema
    ]


def _is_flat(dtype: pl.DataType) -> bool:
    return not dtype.is_nested() and dtype != pl.Binary


def _cells(column: pl.Series) -> pl.Series:
    if column.dtype == pl.Float32:  # 0.1, and not 0.10000000149, so that its rounding shows
        return column.cast(pl.String).cast(pl.Float64)
    if column.dtype.is_numeric() or column.dtype == pl.Boolean:
        return column.cast(pl.Float64)
    if column.dtype == pl.Duration:
        return (column.dt.total_microseconds() / 1e6).alias(f"{column.name} (s)")
    return column.dt.to_string("iso") if column.dtype.is_temporal() else column.cast(pl.String)

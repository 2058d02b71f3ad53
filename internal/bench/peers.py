"""The peers' side of the benchmark. Timed commands print their seconds, without Python's start and imports."""

import importlib
import os
import re
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb

Work = Callable[[], object]


def dated_files(landing: str) -> list[str]:
    return sorted(str(path) for path in Path(landing).iterdir() if re.search(r"\d{4}.*\.(csv|xlsx)", path.name))


def timed(work: Work) -> None:
    start = time.perf_counter()
    work()
    print(time.perf_counter() - start)


def duckdb_rows(files: list[str], careful: bool = False) -> str:
    options = ", union_by_name = true, sample_size = -1" if careful else ""
    return f"read_csv({files}, filename = '_file_name'{options})"


def with_duckdb(files: list[str], out: str, codec: str, careful: bool) -> Work:
    return lambda: duckdb.execute(f"COPY (SELECT * FROM {duckdb_rows(files, careful)}) TO '{out}/0.parquet' (COMPRESSION {codec})")


def with_polars(files: list[str], out: str, codec: str, careful: bool) -> Work:
    import polars

    def work() -> None:
        if careful:
            scans = [polars.scan_csv(f, try_parse_dates=True, include_file_paths="_file_name", infer_schema_length=None) for f in files]
            rows = polars.concat(scans, how="diagonal_relaxed")
        else:
            rows = polars.scan_csv(files, try_parse_dates=True, include_file_paths="_file_name")
        rows.sink_parquet(f"{out}/0.parquet", compression=codec, maintain_order=False)

    return work


def with_pyarrow(files: list[str], out: str, codec: str, careful: bool) -> Work:
    import pyarrow
    import pyarrow.csv
    import pyarrow.parquet

    def read(file: str) -> pyarrow.Table:
        rows = pyarrow.csv.read_csv(
            file, pyarrow.csv.ReadOptions(use_threads=len(files) == 1), pyarrow.csv.ParseOptions(newlines_in_values=careful)
        )
        zeros = pyarrow.repeat(pyarrow.scalar(0, pyarrow.int32()), rows.num_rows)
        return rows.append_column("_file_name", pyarrow.DictionaryArray.from_arrays(zeros, [os.path.basename(file)]))

    def write(number: int, rows: pyarrow.Table) -> None:
        pyarrow.parquet.write_table(rows, f"{out}/{number}.parquet", compression=codec)

    def work() -> None:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            if careful:  # every file gets the one schema that holds them all
                tables = list(pool.map(read, files))
                schema = pyarrow.unify_schemas([t.schema for t in tables], promote_options="permissive")
                unified = (pyarrow.concat_tables([schema.empty_table(), t], promote_options="permissive") for t in tables)
                list(pool.map(write, range(len(files)), unified))
            else:
                list(pool.map(lambda number: write(number, read(files[number])), range(len(files))))

    return work


def with_fastexcel(files: list[str], out: str, codec: str, careful: bool) -> Work:
    import fastexcel
    import pyarrow
    import pyarrow.parquet

    def work() -> None:
        for number, file in enumerate(files):
            rows = pyarrow.table(fastexcel.read_excel(file).load_sheet(0, eager=True))
            pyarrow.parquet.write_table(rows, f"{out}/{number}.parquet", compression=codec)

    return work


LOADERS = {"duckdb": with_duckdb, "polars": with_polars, "pyarrow": with_pyarrow, "fastexcel": with_fastexcel}


def versions() -> None:
    for name in LOADERS:
        try:
            print(name, importlib.import_module(name).__version__)
        except ImportError:
            pass


def load(peer: str, mode: str, landing: str, out: str, codec: str) -> None:
    os.makedirs(out)
    timed(LOADERS[peer](dated_files(landing), out, codec, mode == "careful"))


def correct(table: str, file: str, out: str) -> None:
    """Replaces one file's rows in a table that load wrote."""
    others = f"SELECT * FROM '{table}/0.parquet' WHERE parse_filename(_file_name) <> '{os.path.basename(file)}'"
    os.makedirs(out)
    timed(lambda: duckdb.execute(f"COPY ({others} UNION ALL SELECT * FROM {duckdb_rows([file])}) TO '{out}/0.parquet'"))


def shape(landing: str, stores: str, out: str) -> None:
    """The query that the benchmark's shaping config states."""
    query = f"""SELECT order_id, ordered_at, sku, region, quantity * unit_price AS net, _file_name
        FROM {duckdb_rows(dated_files(landing))} LEFT JOIN read_csv('{stores}') USING (store_id) WHERE quantity > 0"""
    os.makedirs(out)
    timed(lambda: duckdb.execute(f"COPY ({query}) TO '{out}/0.parquet'"))


def query(ours: str, theirs: str) -> None:
    """Prints how many times as long one grouping query takes on the first folder as on the second."""
    tables = [f"read_parquet('{folder}/**/*.parquet')" for folder in (ours, theirs)]
    own, other = (duckdb.sql(f"FROM {table}") for table in tables)
    kinds = dict(zip(other.columns, map(str, other.types)))
    alike = [name for name, kind in zip(own.columns, map(str, own.types)) if kinds.get(name) == kind and not name.startswith("_file_")]
    texts = [name for name in alike if kinds[name] == "VARCHAR"]
    numbers = [name for name in alike if kinds[name] in ("BIGINT", "DOUBLE")]
    counts = duckdb.sql(f"""SELECT {", ".join(f'approx_count_distinct("{name}")' for name in texts or alike)} FROM {tables[1]}""").fetchall()[0]
    # The key is the first column that has some groups, but not one for each row.
    key = next((name for name, count in zip(texts or alike, counts) if 1 < count < 50_000), alike[0])
    measures = ["count(*)", *(f'sum("{name}")' for name in numbers[-2:]), *(f'max(length("{name}"))' for name in texts[-1:])]

    def seconds(table: str) -> float:
        start = time.perf_counter()
        duckdb.execute(f"""SELECT count(*), max(COLUMNS(*)) FROM (SELECT "{key}", {", ".join(measures)} FROM {table} GROUP BY 1)""").fetchall()
        return time.perf_counter() - start

    ratios = sorted(seconds(tables[0]) / seconds(tables[1]) for _ in range(7))
    print(f"{ratios[3]:.2f}x")


def row_groups(folder: str) -> None:
    print(duckdb.sql(f"SELECT sum(num_row_groups) FROM parquet_file_metadata('{folder}/*/*.parquet')").fetchall()[0][0])


def digest(folder: str) -> None:
    """Prints the rows, the columns, and a hash of the values that depends on neither order nor integer width."""
    rows = duckdb.read_parquet(f"{folder}/**/*.parquet")
    values = []
    for name, kind in sorted(zip(rows.columns, map(str, rows.types))):
        if not name.startswith("_file_"):
            numeric = re.search("INT|DOUBLE", kind)
            values.append(f'"{name}"::DOUBLE' if numeric else f"""nullif("{name}"::VARCHAR, '')""")
    hashes = [f"sum(hash({', '.join(values[at : at + 100])}))" for at in range(0, len(values), 100)]
    count, *sums = rows.aggregate(", ".join(["count(*)", *hashes])).fetchall()[0]
    print(count, len(values), sum(sums))


duckdb.execute("SET preserve_insertion_order = false; SET enable_progress_bar = false")
COMMANDS: dict[str, Callable[..., None]] = {f.__name__: f for f in (versions, load, correct, shape, query, row_groups, digest)}
COMMANDS[sys.argv[1]](*sys.argv[2:])

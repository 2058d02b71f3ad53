"""Copies bench_orders to Parquet with each peer that this Python has for a URL, and prints its name and seconds: URL FILE ROWS."""

import importlib.util
import os
import sys
import time
from typing import Callable

import pyarrow.parquet

SELECT = "SELECT * FROM bench_orders"


def with_adbc(url: str, file: str) -> Callable[[], None]:
    import adbc_driver_postgresql.dbapi

    def work() -> None:
        connection = adbc_driver_postgresql.dbapi.connect(url)
        cursor = connection.cursor()
        cursor.execute(SELECT)
        reader = cursor.fetch_record_batch()
        writer = pyarrow.parquet.ParquetWriter(file, reader.schema)
        for rows in reader:
            writer.write_batch(rows)
        for resource in (writer, cursor, connection):
            resource.close()

    return work


def with_connectorx(url: str, file: str) -> Callable[[], None]:
    import connectorx

    form = "arrow2" if connectorx.__version__ < "0.4" else "arrow"  # the older "arrow" has no time of day
    halves = {"partition_on": "id", "partition_num": os.cpu_count()}
    return lambda: pyarrow.parquet.write_table(connectorx.read_sql(url, SELECT, return_type=form, **halves), file)


def main(url: str, file: str, rows: str) -> None:
    for name, module, prepare in (("adbc", "adbc_driver_postgresql", with_adbc), ("connectorx", "connectorx", with_connectorx)):
        if importlib.util.find_spec(module) and (name != "adbc" or url.startswith("postgres")):
            work = prepare(url, file)
            start = time.perf_counter()
            work()
            print(name, time.perf_counter() - start)
            if pyarrow.parquet.read_metadata(file).num_rows != int(rows):
                sys.exit(f"{name} has lost rows")


main(*sys.argv[1:])

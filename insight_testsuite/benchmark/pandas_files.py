"""Read a table as pandas' users do. As a program, save a CSV in another form: IN OUT."""

import gzip
import shutil
import sys
import zipfile

import pandas


def read(path: str) -> pandas.DataFrame:
    if path.endswith(".xlsx"):
        return pandas.read_excel(path, engine="calamine")
    if path.endswith(".jsonl"):
        return pandas.read_json(path, lines=True)
    if path.endswith(".parquet"):
        return pandas.read_parquet(path)
    return pandas.read_csv(path)


def convert(source: str, out: str) -> None:
    if out.endswith(".zip"):
        with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.write(source, "tweets.csv")
        return
    if out.endswith(".gz"):
        with open(source, "rb") as plain, gzip.open(out, "wb", compresslevel=6) as packed:
            shutil.copyfileobj(plain, packed)
        return
    frame = pandas.read_csv(source, parse_dates=["created_at"])
    if out.endswith(".xlsx"):
        frame.astype({"id": str}).to_excel(out, index=False)  # As a number it would be rounded.
    elif out.endswith(".jsonl"):
        frame.to_json(out, orient="records", lines=True, date_format="iso")
    else:
        frame.to_parquet(out)


if __name__ == "__main__":
    convert(*sys.argv[1:])

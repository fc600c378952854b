"""Fetch BANKING77's messages, check them, and make the split that the predictions here were made on."""

import argparse
import csv
import hashlib
import io
import random
import sys
from pathlib import Path
from urllib.request import urlopen

URL = "https://raw.githubusercontent.com/PolyAI-LDN/task-specific-datasets/57ec275/banking_data/"
SHA256 = {
    "train.csv": "b06e26ac675513959a63135f11b94ea7786ed02da65db93a5650d8838cbc664b",
    "test.csv": "d12d6e3bc4c3103966ae786dc435913c0c563dfa328f5a3646d0e62cfeeb474d",
}
SEED = 20261001

Rows = list[list[str]]


def original(name: str, source: str) -> Rows:
    try:
        if "://" in source:
            with urlopen(f"{source.rstrip('/')}/{name}", timeout=60) as response:
                data = response.read()
        else:
            data = Path(source, name).read_bytes()
    except OSError as error:
        sys.exit(f"cannot get {name} from {source}: {error}")
    if hashlib.sha256(data).hexdigest() != SHA256[name]:
        sys.exit(f"{name} is not the published file: its SHA-256 differs")
    return list(csv.reader(io.StringIO(data.decode(), newline="")))[1:]


def split(rows: Rows) -> tuple[Rows, Rows]:
    """A tenth of each intent's messages is validation."""
    shuffler, train, validation = random.Random(SEED), [], []
    for intent in sorted({category for _, category in rows}):
        own = [row for row in rows if row[1] == intent]
        shuffler.shuffle(own)
        held_out = round(0.1 * len(own))
        validation += own[:held_out]
        train += own[held_out:]
    return train, validation


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", nargs="?", default=URL, help="a folder or URL with train.csv and test.csv")
    parser.add_argument("-o", "--output", type=Path, default=Path(__file__).parent / "data")
    arguments = parser.parse_args()
    train, validation = split(original("train.csv", arguments.source))
    splits = {"train": train, "validation": validation, "test": original("test.csv", arguments.source)}
    paths = {name: arguments.output / f"{name}.csv" for name in splits}
    for path in filter(Path.exists, paths.values()):
        sys.exit(f"{path} exists; remove it, or choose another folder with -o")
    arguments.output.mkdir(parents=True, exist_ok=True)
    for name, rows in splits.items():
        with paths[name].open("w", encoding="utf-8", newline="") as stream:
            writer = csv.writer(stream, lineterminator="\n")
            writer.writerow(["id", "text", "category"])
            writer.writerows([f"{name}-{number:04}", *row] for number, row in enumerate(rows))
        print(f"{paths[name]}: {len(rows):,} messages")


if __name__ == "__main__":
    main()

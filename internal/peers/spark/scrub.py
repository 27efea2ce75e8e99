"""Copies event logs without what tells of the machine, through Spark's own codecs.

usage: scrub.py FROM TO [FROM TO]...
"""

import getpass
import json
import pathlib
import re
import shutil
import socket
import sys
from typing import Any

from py4j.java_gateway import JVMView
from pyspark import SparkContext

CODECS = {"zstd", "lz4", "snappy", "lzf"}
KEPT = re.compile(r"spark\.(master|app\.name|submit\.deployMode|executor\.(memory|cores|instances|metrics)|sql\.(shuffle|adaptive)|my\.)|yarn\.resourcemanager\.hostname")
PROPERTIES = {"Spark Properties", "Hadoop Properties", "Properties"}
EMPTIED = {"JVM Information", "System Properties", "Metrics Properties", "Classpath Entries", "Log Urls", "modifiedConfigs"}
PATH = re.compile(r"(?<![\w.])/(?:[\w.@+-]+/)+")


def scrub(value: Any, key: str = "") -> Any:
    if key in EMPTIED:
        return {}
    if key in PROPERTIES:
        return {name: text for name, text in value.items() if KEPT.match(name)}
    if key == "User":
        return "spark"
    if isinstance(value, dict):
        return {name: scrub(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return [scrub(item) for item in value]
    return PATH.sub("", value) if isinstance(value, str) else value


def copy(jvm: JVMView, source: pathlib.Path, target: pathlib.Path) -> None:
    name = next((part for part in source.name.split(".") if part in CODECS), None)
    codec = name and jvm.org.apache.spark.io.CompressionCodec.createCodec(jvm.org.apache.spark.SparkConf(False), name)
    stored = jvm.java.io.FileInputStream(str(source))
    lines = (codec.compressedInputStream(stored) if codec else stored).readAllBytes().splitlines()
    stored.close()
    text = "".join(json.dumps(scrub(json.loads(line)), separators=(",", ":")) + "\n" for line in lines)
    for private in (str(pathlib.Path.home()), f'"{socket.gethostname()}"', f'"{getpass.getuser()}"'):
        if private in text and private != '"localhost"':
            raise SystemExit(f"{source} still holds {private}")
    target.parent.mkdir(parents=True, exist_ok=True)
    out = jvm.java.io.FileOutputStream(str(target))
    out = codec.compressedOutputStream(out) if codec else out
    out.write(text.encode())
    out.close()


def main(paths: list[pathlib.Path]) -> None:
    SparkContext._ensure_initialized()
    for source, target in zip(paths[::2], paths[1::2], strict=True):
        shutil.rmtree(target, ignore_errors=True)
        for file in sorted(source.rglob("[!.]*")):
            if file.is_file():
                copy(SparkContext._jvm, file, target / file.relative_to(source))


if __name__ == "__main__":
    main([pathlib.Path(argument) for argument in sys.argv[1:]])

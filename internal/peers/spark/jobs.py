"""Runs small jobs on real Spark, on loopback, and leaves their event logs in a folder.

usage: jobs.py replay|formats|findings OUT
"""

import pathlib
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession

Job = Callable[[SparkSession], None]

# The first session's settings stay in the JVM, so each form states all of its own.
SINGLE = {"spark.eventLog.rolling.enabled": "false", "spark.eventLog.compress": "true", "spark.eventLog.compression.codec": "zstd"}
ROLLING = {**SINGLE, "spark.eventLog.rolling.enabled": "true", "spark.eventLog.rolling.maxFileSize": "2m"}
TWO_EXECUTORS = "local-cluster[2,2,2048]"


@contextmanager
def session(out: pathlib.Path, name: str, master: str, settings: dict[str, str]) -> Iterator[SparkSession]:
    out.mkdir(parents=True, exist_ok=True)
    builder = SparkSession.Builder().master(master).appName(name)
    spark = builder.config(
        map={
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.master.rest.enabled": "false",
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.eventLog.enabled": "true",
            "spark.eventLog.dir": out.as_uri(),
            "spark.log.level": "FATAL",
            "spark.sql.shuffle.partitions": "8",
            "spark.sql.adaptive.coalescePartitions.enabled": "false",
            "spark.sql.autoBroadcastJoinThreshold": "-1",
            **settings,
        }
    ).getOrCreate()
    try:
        yield spark
    finally:
        spark.stop()


def waiting(spark: SparkSession, tasks: int, millis: str) -> DataFrame:
    """One row a task. Tasks that only wait can have more slots than the machine has cores."""
    pause = f"reflect('java.lang.Thread', 'sleep', cast({millis} as bigint)) as pause"
    return spark.range(0, tasks, 1, tasks).selectExpr("id", pause)


def drain(frame: DataFrame) -> None:
    frame.write.format("noop").mode("overwrite").save()


def waves(spark: SparkSession) -> None:
    drain(waiting(spark, 20, "500"))
    time.sleep(2)
    drain(waiting(spark, 6, "1000"))


def straggler(spark: SparkSession) -> None:
    drain(waiting(spark, 24, "if(id = 17, 6000, 400)"))


def diamond(spark: SparkSession) -> None:
    drain(waiting(spark, 5, "1500").join(waiting(spark, 18, "200 + 40 * id"), "id"))


def threads(spark: SparkSession) -> None:
    def chain(tasks: int) -> None:
        for _ in range(3):
            drain(waiting(spark, tasks, f"{400 + 70 * tasks}"))

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(chain, [2, 3, 4]))


def digest(spark: SparkSession) -> None:
    spark.range(0, 8_000_000, 1, 16).selectExpr("max(sha2(cast(id as string), 256))").collect()


def join(spark: SparkSession) -> None:
    left = spark.range(0, 6_000_000, 1, 8).selectExpr("id % 1500000 as k", "id")
    right = spark.range(0, 1_500_000, 1, 8).selectExpr("id as k", "id % 1000 as g")
    left.join(right, "k").groupBy("g").sum("id").collect()


def sort(spark: SparkSession) -> None:
    drain(spark.range(0, 8_000_000, 1, 8).selectExpr("xxhash64(id) as k").orderBy("k"))


def replay(out: pathlib.Path) -> None:
    computing: list[Job] = [digest, join, sort]
    with session(out.parent / "warm-up", "warm-up", "local[2]", SINGLE) as spark:
        for job in computing:
            job(spark)
        drain(waiting(spark, 4, "1").join(waiting(spark, 4, "1"), "id"))
    plan = [(job, cores) for job in computing for cores in (1, 2)]
    plan += [(job, cores) for job in (waves, straggler, diamond, threads) for cores in (1, 2, 4, 8)]
    for job, cores in plan:
        with session(out, job.__name__, f"local[{cores}]", SINGLE) as spark:
            job(spark)


def formats(out: pathlib.Path) -> None:
    """The same work in each form: 3 jobs of 300 tasks where the log must roll, else 3 of 2."""
    forms = {"plain": {**SINGLE, "spark.eventLog.compress": "false"}}
    for codec in ("zstd", "lz4", "snappy", "lzf"):
        forms[codec] = {**SINGLE, "spark.eventLog.compression.codec": codec}
        forms[f"rolling-{codec}"] = {**ROLLING, "spark.eventLog.compression.codec": codec}
    forms["rolling-plain"] = {**ROLLING, "spark.eventLog.compress": "false"}
    forms["compacted"] = ROLLING
    for form, settings in forms.items():
        with session(out / form, form, "local[2]", {**settings, "spark.my.apikey": "hunter2"}) as spark:
            for _ in range(3):
                drain(spark.range(0, 300, 1, 300 if settings["spark.eventLog.rolling.enabled"] == "true" else 2))
    with session(out.parent / "warm-up", "compact", "local[1]", SINGLE) as spark:
        compact(spark, next((out / "compacted").glob("eventlog_v2_*")))


def compact(spark: SparkSession, folder: pathlib.Path) -> None:
    jvm, context = spark._jvm, spark.sparkContext._jsc
    history, hadoop = jvm.org.apache.spark.deploy.history, context.hadoopConfiguration()
    path = jvm.org.apache.hadoop.fs.Path(folder.as_uri())
    files = path.getFileSystem(hadoop)
    parts = history.RollingEventLogFilesFileReader(files, path).listEventLogFiles()
    history.EventLogFileCompactor(context.sc().conf(), hadoop, files, 1, 0.0).compact(parts)


def findings(out: pathlib.Path) -> None:
    """Jobs with a known fault each, on executors that are processes of their own."""
    base = {
        **SINGLE,
        "spark.executor.cores": "2",
        "spark.executor.instances": "2",
        "spark.eventLog.logStageExecutorMetrics": "true",
        "spark.executor.metrics.pollingInterval": "200ms",
        "spark.hadoop.yarn.resourcemanager.hostname": "sample-m",
    }
    with session(out, "orders-2026-03-01", TWO_EXECUTORS, {**base, "spark.executor.memory": "2g"}) as spark:
        drain(waiting(spark, 24, "2500"))
        drain(waiting(spark, 24, "if(id = 5, 75000, 1500)"))
    with session(out, "sessions_20260301", TWO_EXECUTORS, {**base, "spark.executor.memory": "512m"}) as spark:
        rows = spark.range(0, 3_000_000, 1, 8).selectExpr("xxhash64(id) as k", "repeat(string(id), 100) as text")
        drain(rows.repartition(4, "k").sortWithinPartitions("k"))
    with session(out, "ledger run 4711", TWO_EXECUTORS, {**base, "spark.executor.memory": "512m"}) as spark:
        drain(waiting(spark, 8, "1000"))
        with suppress(Py4JJavaError, PySparkException):
            drain(spark.range(0, 1, 1, 1).selectExpr("sequence(id, 100000000)"))


if __name__ == "__main__":
    {"replay": replay, "formats": formats, "findings": findings}[sys.argv[1]](pathlib.Path(sys.argv[2]).resolve())

"""A Spark cluster on this machine: a master and two executor processes, on loopback and with no UI."""

import os
import sys
import tempfile
from contextlib import contextmanager
from unittest import mock

from tests.support.servers import HOST


@contextmanager
def cluster():
    import pyspark
    from pyspark.sql import SparkSession

    with tempfile.TemporaryDirectory(prefix="chatcodec-spark-") as folder:
        # The workers keep their logs under SPARK_HOME, so that is a folder of links.
        installed = os.path.dirname(pyspark.__file__)
        for name in ("bin", "jars", "python"):
            os.symlink(f"{installed}/{name}", f"{folder}/{name}")
        environment = {
            "SPARK_HOME": folder,
            "SPARK_LOCAL_DIRS": folder,
            "SPARK_LOCAL_IP": HOST,
            "SPARK_LOCAL_HOSTNAME": HOST,
            # The executors' launcher cannot tell this from an installed package.
            "SPARK_SCALA_VERSION": "2.13",
            "PYSPARK_PYTHON": sys.executable,
        }
        settings = {
            "spark.master": "local-cluster[2,1,2048]",
            "spark.executor.memory": "2g",
            "spark.driver.host": HOST,
            "spark.driver.bindAddress": HOST,
            "spark.master.rest.enabled": "false",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.log.level": "ERROR",
            "spark.scheduler.minRegisteredResourcesRatio": "1",
            "spark.sql.shuffle.partitions": "4",
            "spark.sql.warehouse.dir": f"{folder}/warehouse",
        }
        with mock.patch.dict(os.environ, environment):
            session = SparkSession.builder.config(map=settings).getOrCreate()
        with session:
            yield session

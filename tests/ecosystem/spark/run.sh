# title: A Spark 4.3 job shuffles, and runs SQL over Parquet, on a standalone master and worker
# isolated
# needs: org.apache.spark:spark-sql_2.13:4.3.0

# The worker starts its executor from an installation's layout.
export SPARK_HOME=$PWD SPARK_SCALA_VERSION=2.13 SPARK_LOCAL_IP=127.0.0.1 SPARK_LOCAL_DIRS=$PWD/scratch
ln -s "$JARS" jars
touch RELEASE
javac -proc:none -cp "$JARS/*" -d classes Job.java
jar --create --file job.jar -C classes .

master=spark://127.0.0.1:7077
spark() {
  java --add-opens=java.base/{java.{lang,lang.invoke,net,nio,util},sun.{nio.ch,util.calendar}}=ALL-UNNAMED \
    -Dspark.master.rest.enabled=false -Dspark.ui.enabled=false -cp "$JARS/*" "org.apache.spark.deploy.$1" "${@:2}"
}
spark master.Master --host 127.0.0.1 >&2 &
until (: </dev/tcp/127.0.0.1/7077) 2>/dev/null; do kill -0 $! && sleep 0.2; done
spark worker.Worker --host 127.0.0.1 --cores 2 --memory 1g $master >&2 &
spark SparkSubmit --master $master --conf spark.sql.shuffle.partitions=4 --class Job job.jar

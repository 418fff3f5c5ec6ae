import java.nio.file.Path;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;
import scala.Tuple2;

public class Job {
    public static void main(String[] args) {
        SparkSession spark = SparkSession.builder().appName("job").getOrCreate();
        var numbers = new JavaSparkContext(spark.sparkContext()).parallelize(IntStream.range(0, 100_000).boxed().toList(), 4).cache();
        System.out.println("executors: " + numbers.map(n -> SparkEnv.get().executorId()).distinct().collect());
        var sums = numbers.mapToPair(n -> new Tuple2<>(Integer.bitCount(n), (long) n)).reduceByKey(Long::sum);
        System.out.println(new TreeMap<>(sums.collectAsMap()));

        String table = Path.of("sales").toAbsolutePath().toString();
        spark.range(200_000).selectExpr("id % 7 AS shop", "cast(id * 37 % 1000 / 8 AS decimal(9, 3)) AS price", "md5(cast(id AS string)) AS code")
                .write().parquet(table);
        spark.read().parquet(table).createOrReplaceTempView("sales");
        spark.sql("""
                SELECT name, sum(price) AS total, max(code) AS code, rank() OVER (ORDER BY sum(price)) AS place
                FROM sales JOIN (SELECT id, concat('shop ', id) AS name FROM range(7)) ON shop = id
                GROUP BY name ORDER BY name""").show(false);
        spark.stop();
    }
}

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

public class Clients {
    static final List<String> CODECS = List.of("none", "gzip", "lz4", "snappy", "zstd");
    static final int BATCH = 4000;

    static Map<String, Object> settings(Map<String, Object> own) {
        Map<String, Object> all = new HashMap<>(own);
        all.putAll(Map.of("bootstrap.servers", "127.0.0.1:9092", "default.api.timeout.ms", 600_000));
        return all;
    }

    /** Sends two batches, and takes the first back. */
    static void produce(String codec) {
        var settings = settings(Map.of("compression.type", codec, "transactional.id", codec));
        try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
            producer.initTransactions();
            for (String fate : List.of("aborted", "committed")) {
                producer.beginTransaction();
                for (int i = 0; i < BATCH; i++) {
                    producer.send(new ProducerRecord<>("orders", "key " + i % 97, fate + " " + codec + " " + i));
                }
                producer.flush();
                if (fate.equals("aborted")) {
                    producer.abortTransaction();
                } else {
                    producer.commitTransaction();
                }
            }
        }
    }

    public static void main(String[] args) throws Exception {
        try (Admin admin = Admin.create(settings(Map.of()))) {
            admin.createTopics(List.of(new NewTopic("orders", 3, (short) 1))).all().get();
        }
        CODECS.forEach(Clients::produce);
        var settings = settings(Map.of("group.id", "readers", "auto.offset.reset", "earliest", "isolation.level", "read_committed"));
        try (var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
            consumer.subscribe(List.of("orders"));
            Map<Integer, Integer> digests = new TreeMap<>();
            for (int left = BATCH * CODECS.size(); left > 0; ) {
                for (var record : consumer.poll(Duration.ofSeconds(1))) {
                    digests.merge(record.partition(), record.value().hashCode(), (digest, next) -> 31 * digest + next);
                    left--;
                }
            }
            consumer.commitSync();
            System.out.println("each partition's records, in order: " + digests);
        }
    }
}

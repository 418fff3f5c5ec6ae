# title: A Kafka 4.1 broker takes compressed and transactional records from a producer, and serves a consumer group
# isolated
# needs: org.apache.kafka:kafka_2.13:4.1.2 org.slf4j:slf4j-simple:1.7.36

java -cp "$JARS/*" kafka.tools.StorageTool format --standalone -t c2lwaG9uLWVjb3N5c3RlbQ -c broker.properties >&2
# The options of Kafka's own start script.
java -Xmx1G -Xms1G -server -XX:+UseG1GC -XX:MaxGCPauseMillis=20 -XX:InitiatingHeapOccupancyPercent=35 \
  -XX:+ExplicitGCInvokesConcurrent -XX:MaxInlineLevel=15 -Dcom.sun.management.jmxremote=true \
  -Dorg.slf4j.simpleLogger.defaultLogLevel=warn -cp "$JARS/*" kafka.Kafka broker.properties >&2 &
java -Dorg.slf4j.simpleLogger.defaultLogLevel=error -cp "$JARS/*" Clients.java
kill $!
wait $! || echo "the broker exits with $?"
ls -A log | grep shutdown

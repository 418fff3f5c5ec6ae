# title: The tests of Guava 23, the last release that published them
# test suite
# needs: com.google.guava:guava:23.0 com.google.guava:guava-testlib:23.0 com.google.guava:guava-tests:23.0:tests
# needs: org.junit.vintage:junit-vintage-engine:5.11.0 org.junit.platform:junit-platform-launcher:1.11.0
# needs: junit:junit:4.13.2 com.google.truth.extensions:truth-java8-extension:0.34 com.google.jimfs:jimfs:1.1
# needs: org.easymock:easymock:5.4.0 org.mockito:mockito-core:2.28.2

# Excluded are the classes that measure time, and all but a few of the generated suites, which hold a million tests.
collections='(?!(ArrayTable|ConcurrentHashMultiset|EnumBiMap|HashBiMap|ImmutableList|ImmutableSet|Iterables|Iterators|LinkedListMultimap|MinMaxPriorityQueue|Ordering|Range|Streams)Test)'
java --add-opens=java.base/{java.lang,java.util}=ALL-UNNAMED -cp "$JARS/*" \
  "$SUPPORT/PassingTests.java" "$JARS"/*guava-tests-*.jar ".*(\.collect\.$collections|\.concurrent\.|Stopwatch).*"

# title: The tests of Commons Collections 4.5
# test suite
# needs: org.apache.commons:commons-collections4:4.5.0 org.apache.commons:commons-collections4:4.5.0:tests
# needs: org.junit.jupiter:junit-jupiter:5.11.0 org.junit.platform:junit-platform-launcher:1.11.0
# needs: org.junit.vintage:junit-vintage-engine:5.11.0 org.easymock:easymock:5.4.0 com.google.guava:guava-testlib:33.5.0-jre
# needs: org.apache.commons:commons-lang3:3.17.0 commons-io:commons-io:2.19.0 commons-codec:commons-codec:1.18.0

java -cp "$JARS/*" "$SUPPORT/PassingTests.java" "$JARS"/*collections4-*-tests.jar '.*Benchmark.*'

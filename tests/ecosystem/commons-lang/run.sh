# title: The tests of Commons Lang 3.17
# test suite
# needs: org.apache.commons:commons-lang3:3.17.0 org.apache.commons:commons-lang3:3.17.0:tests
# needs: org.junit.jupiter:junit-jupiter:5.11.0 org.junit.platform:junit-platform-launcher:1.11.0
# needs: org.junit-pioneer:junit-pioneer:1.9.1 org.hamcrest:hamcrest:3.0 org.easymock:easymock:5.4.0
# needs: org.apache.commons:commons-text:1.12.0 org.openjdk.jmh:jmh-core:1.37 com.google.code.findbugs:jsr305:3.0.2

# The excluded classes measure time, or try every locale for minutes.
java --add-opens=java.base/java.{lang,lang.reflect,util,time,time.chrono}=ALL-UNNAMED -cp "$JARS/*" \
  "$SUPPORT/PassingTests.java" "$JARS"/*lang3-*-tests.jar \
  '.*(StopWatch|Locks?|LockingVisitors|FastDateParser_TimeZoneStrategy|FastDateParser|Benchmark|Performance).*'

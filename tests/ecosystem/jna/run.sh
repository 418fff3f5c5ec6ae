# title: JNA 5.19 calls the C library, and is called back on a native thread
# quick
# needs: net.java.dev.jna:jna:5.19.1

java -cp "$JARS/*" Calls.java

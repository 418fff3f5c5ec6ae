# title: A Netty 4.2 server answers HTTP, over NIO and over native epoll
# needs: io.netty:netty-codec-http:4.2.21.Final io.netty:netty-transport-native-epoll:4.2.21.Final:linux-x86_64

java -cp "$JARS/*" Echo.java

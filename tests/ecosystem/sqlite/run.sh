# title: sqlite-jdbc 3.54 fills and queries a file, through a function written in Java
# needs: org.xerial:sqlite-jdbc:3.54.1.0

java -cp "$JARS/*" Queries.java

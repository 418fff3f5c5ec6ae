# title: Lucene 9.12 indexes on four threads into mapped files, merges, searches and checks the index
# needs: org.apache.lucene:lucene-analysis-common:9.12.3 org.apache.lucene:lucene-queryparser:9.12.3

java -cp "$JARS/*" Search.java

# title: JRuby 9.4 runs a script with fibers, threads and its JSON library
# needs: org.jruby:jruby-complete:9.4.12.0

java -jar "$JARS"/*jruby-complete*.jar words.rb

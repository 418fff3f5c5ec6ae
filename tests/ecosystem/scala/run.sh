# title: The Scala 3.7 compiler builds a program, which runs
# needs: org.scala-lang:scala3-compiler_3:3.7.4

mkdir classes
java -cp "$JARS/*" dotty.tools.dotc.Main -usejavacp -d classes Terms.scala
sha256sum classes/*.class
java -cp "classes:$JARS/*" terms

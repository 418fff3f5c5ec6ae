# title: Ant 1.10 compiles, packs and forks
# quick
# needs: org.apache.ant:ant:1.10.18

java -cp "$JARS/*" org.apache.tools.ant.Main -quiet -silent -emacs
cat result.txt

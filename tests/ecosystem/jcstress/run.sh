# title: jcstress 0.16 races volatiles, finals, atomics and monitors, interpreted and compiled
# isolated
# needs: org.openjdk.jcstress:jcstress-core:0.16

javac -processorpath "$(echo "$JARS"/*.jar | tr ' ' :)" -cp "$JARS/*" -d classes Races.java
for mode in -Xint -Xmixed; do
  # It exits with an error on a forbidden outcome. Its own choice of modes is made of HotSpot's compiler directives.
  java -cp "classes:$JARS/*" org.openjdk.jcstress.Main -jvmArgs $mode -sc false -af NONE -c 2 -f 1 -fsm 1 \
    -iters 3 -time 300 -v | tee /dev/stderr | sed -n '/^RUN RESULTS/,$p' | grep -o -E '\[[A-Z ]+\] races\..*' | sort -u
done

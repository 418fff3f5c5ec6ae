# title: jshell evaluates snippets in a second JVM over JDI, and replaces a method there

jshell -J-Djava.util.prefs.userRoot=. - <<'END'
int twice(int n) { return 2 * n; }
record Point(int x, int y) {}
var points = java.util.stream.IntStream.range(0, 3).mapToObj(n -> new Point(n, twice(n))).toList();
System.out.println(points);
int twice(int n) { return n + n + 1; }
System.out.println(twice(20) + " " + points.size());
System.out.println(System.getProperty("java.home").equals(System.getenv("JAVA_HOME")));
END

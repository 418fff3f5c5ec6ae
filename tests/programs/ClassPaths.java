// modes: default
import static support.Out.show;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.spi.ToolProvider;

/** Where classes come from: this program starts the JVM that it is running on with each kind of path. */
public class ClassPaths {
    /** Prints where each class named by an argument was found. */
    static final String MAIN = """
            public class Gr\\u00FC\\u00DFe {
                public static void main(String[] args) {
                    for (String name : args) {
                        try {
                            Class<?> found = Class.forName(name);
                            var own = found.getResource(found.getSimpleName() + ".class");
                            System.out.println(found.getField("WHERE").get(null) + " " + found.getModule().getName()
                                    + " " + (found.getClassLoader() == null) + " " + (own != null) + " "
                                    + found.getPackage().getImplementationVersion());
                        } catch (ReflectiveOperationException e) {
                            System.out.println(e);
                        }
                    }
                }
            }
            """;
    static final String MAIN_CLASS = "Gr\u00FC\u00DFe";

    static void compile(String directory, String file, String source, String... options) throws IOException {
        Path path = Files.createDirectories(Path.of("src", directory)).resolve(file + ".java");
        List<String> arguments = new ArrayList<>(List.of(options));
        arguments.addAll(List.of("-d", directory, Files.writeString(path, source).toString()));
        if (ToolProvider.findFirst("javac").orElseThrow().run(System.err, System.err, arguments.toArray(String[]::new)) != 0) {
            throw new AssertionError(path);
        }
    }

    /** Compiles a class that knows which directory it went to. */
    static Path marked(String directory, String inPackage, String... options) throws IOException {
        String source = "package %s; public class Mark { public static final String WHERE = \"%s\"; }";
        compile(directory, "Mark", source.formatted(inPackage, directory), options);
        return Path.of(directory, inPackage.replace('.', '/'), "Mark.class");
    }

    static void jar(String name, String attributes, Map<String, Path> files, int padding) throws IOException {
        var manifest = new Manifest(new java.io.ByteArrayInputStream(("Manifest-Version: 1.0\n" + attributes).getBytes("UTF-8")));
        Files.createDirectories(Path.of(name).toAbsolutePath().getParent());
        try (var jar = new JarOutputStream(new BufferedOutputStream(Files.newOutputStream(Path.of(name))), manifest)) {
            for (int i = 0; i < padding; i++) {
                var empty = new JarEntry("e" + i);
                empty.setMethod(JarEntry.STORED);
                empty.setSize(0);
                empty.setCrc(0);
                jar.putNextEntry(empty);
            }
            for (var file : files.entrySet()) {
                jar.putNextEntry(new JarEntry(file.getKey()));
                Files.copy(file.getValue(), jar);
            }
        }
    }

    static void launch(String... arguments) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(List.of(arguments));
        command.add(0, ProcessHandle.current().info().command().orElseThrow());
        Process process = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.DISCARD).start();
        show(String.join(" ", arguments), new String(process.getInputStream().readAllBytes()).lines().toList(), process.waitFor());
    }

    public static void main(String[] args) throws Exception {
        compile("main", MAIN_CLASS, MAIN);
        Path plain = marked("plain", "lib"), newer = marked("newer", "lib");
        Path inBase = marked("base", "java.lang", "--patch-module", "java.base=src/base");
        marked("logging", "fresh");
        String app = "l\u00EDb s/my app.jar", mark = "lib/Mark.class";
        jar(app, "Main-Class: " + MAIN_CLASS + "\nClass-Path: absent.jar two%20releases.jar\n",
                Map.of(MAIN_CLASS + ".class", Path.of("main", MAIN_CLASS + ".class")), 0);
        jar("l\u00EDb s/two releases.jar", "Multi-Release: true\nImplementation-Version: 2\n",
                Map.of(mark, plain, "META-INF/versions/11/" + mark, newer), 0);
        jar("zip64.jar", "Main-Class: " + MAIN_CLASS + "\nClass-Path: main/\n", Map.of(mark, plain), 1 << 16);
        jar("base.jar", "", Map.of("java/lang/Mark.class", inBase), 0);
        Files.writeString(Path.of("broken.jar"), "PK\5\6 is not a jar");

        launch("-jar", app, "lib.Mark");
        launch("-cp", "l\u00EDb s/*", MAIN_CLASS, "lib.Mark");
        launch("-jar", "zip64.jar", "lib.Mark");
        launch("-jar", "broken.jar");
        launch("-Xbootclasspath/a:absent:newer", "-Xbootclasspath/a:plain:base", "-jar", app, "lib.Mark", "java.lang.Mark");
        launch("-Xbootclasspath/a:broken.jar:l\u00EDb s/two releases.jar:main", MAIN_CLASS, "lib.Mark");
        launch("-Xbootclasspath/a:zip64.jar", "-jar", app, "lib.Mark");
        launch("--patch-module", "java.base=absent:base.jar", "--patch-module=java.logging=logging", "-jar", app,
                "java.lang.Mark");
        launch("--patch-module=java.logging=logging", "--add-exports=java.logging/fresh=ALL-UNNAMED", "-jar", app,
                "fresh.Mark");
    }
}

// modes: default
import static support.Out.show;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.spi.ToolProvider;

/** The command line: this program starts the JVM that it is running on, in each way that {@code java} offers. */
public class Launching {
    static final String SOURCE = """
            package app;
            public class Main {
                public static void main(String[] args) throws Exception {
                    System.out.println(java.util.List.of(args) + " " + System.getProperty("key") + " "
                            + Main.class.desiredAssertionStatus() + " " + Main.class.getModule().getName());
                    switch (args.length == 0 ? "" : args[0]) {
                        case "halt" -> {
                            Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
                            Runtime.getRuntime().halt(7);
                        }
                        case "terminate" -> {
                            Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
                            new ProcessBuilder("sh", "-c", "kill " + ProcessHandle.current().pid()).start();
                            Thread.sleep(Long.MAX_VALUE);
                        }
                        case "heap" -> System.out.println(Runtime.getRuntime().maxMemory() <= 32 << 20);
                        default -> { }
                    }
                }
            }
            """;

    static void tool(String name, String arguments) {
        if (ToolProvider.findFirst(name).orElseThrow().run(System.err, System.err, arguments.split(" ")) != 0) {
            throw new AssertionError(name + " failed");
        }
    }

    static void launch(String arguments) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(List.of(arguments.split(" ")));
        command.add(0, ProcessHandle.current().info().command().orElseThrow());
        Process process = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.DISCARD).start();
        show(arguments, new String(process.getInputStream().readAllBytes()).lines().toList(), process.waitFor());
    }

    public static void main(String[] args) throws Exception {
        Files.writeString(Files.createDirectories(Path.of("src/app")).resolve("Main.java"), SOURCE);
        Files.writeString(Path.of("module-info.java"), "module app {}");
        Files.writeString(Path.of("options"), "# a comment\n-cp classes \"-Dkey=two words\"\napp.Main\n");
        tool("javac", "-d classes src/app/Main.java module-info.java");
        tool("jar", "--create --file app.jar --main-class app.Main -C classes .");

        launch("-cp classes app.Main one -two \u00E9");
        launch("-Dkey=value -ea -jar app.jar");
        launch("-cp * -ea:app... -da:app.Main app.Main");
        launch("-p app.jar -m app");
        launch("--module-path classes --module app/app.Main one");
        launch("@options last");
        launch("-Dkey=value src/app/Main.java one");
        launch("-Xms8m -Xmx32m -Xss1m -jar app.jar heap");
        launch("-jar app.jar halt");
        launch("-jar app.jar terminate");
        launch("-version");
        launch("Absent");
        launch("java.lang.Object");
        launch("-jar absent.jar");
        launch("-Xnonsense -version");
    }
}

import static support.Out.fails;
import static support.Out.show;

import java.io.File;
import support.Threads;

/** Child processes: pipes, environment, exit statuses and signals. */
public class Processes {
    public static void main(String[] args) throws Exception {
        var builder = new ProcessBuilder("sh", "-c", "read line; echo $line $WORD $PWD; echo error >&2; exit 3");
        builder.directory(new File("/")).environment().put("WORD", "set");
        Process shell = builder.start();
        try (var input = shell.getOutputStream()) {
            input.write("piped\n".getBytes());
        }
        show("shell", shell.inputReader().readLine(), shell.errorReader().readLine(), shell.waitFor());

        Process cat = new ProcessBuilder("cat").start();
        show("running", cat.isAlive(), cat.toHandle().parent().orElseThrow().equals(ProcessHandle.current()));
        fails("no status yet", cat::exitValue);
        // A thread blocked in native code must not delay a collection.
        Thread reader = Threads.start("reader", () -> show("end of output", cat.getInputStream().read()));
        System.gc();
        cat.toHandle().destroy();
        reader.join();
        show("terminated", cat.onExit().get().exitValue());

        fails("absent", () -> new ProcessBuilder("./absent").start());
        show("environment", System.getenv("LC_ALL"));
    }
}

// exit: 42
import static support.Out.show;

import support.Threads;

/** {@code System.exit} from any thread runs the hooks, skips {@code finally} and ends the other threads. */
public class ExitStatus {
    public static void main(String[] args) throws Exception {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> show("hook")));
        Threads.start("exiting", () -> {
            try {
                show("exiting");
                System.exit(256 + 42);
            } finally {
                show("finally ran");
            }
        }).join();
        show("main went on");
    }
}

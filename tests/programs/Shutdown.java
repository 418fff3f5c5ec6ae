import static support.Out.fails;
import static support.Out.show;

import support.Out;
import support.Threads;

/** The VM outlives {@code main} until the last non-daemon thread ends, runs its hooks, and abandons daemons. */
public class Shutdown {
    static volatile long spins;

    static void daemon(Out.Action body) {
        Thread thread = new Thread(Threads.runnable(body));
        thread.setDaemon(true);
        thread.start();
    }

    public static void main(String[] args) {
        Runtime runtime = Runtime.getRuntime();
        Thread removed = new Thread(() -> show("removed hook ran"));
        runtime.addShutdownHook(removed);
        runtime.addShutdownHook(new Thread(() -> {
            show("hook");
            fails("too late for another", () -> runtime.addShutdownHook(new Thread()));
        }));
        show("removed", runtime.removeShutdownHook(removed));

        daemon(() -> Thread.sleep(Long.MAX_VALUE));
        daemon(() -> {
            while (true) {
                spins++;
            }
        });
        Thread main = Thread.currentThread();
        Threads.start("survivor", () -> {
            main.join();
            show("main has ended", main.getState());
        });
        show("main returns");
    }
}
